"""Exchange vectors with other tools: word2vec text and binary, GloVe, and the Embedding Projector."""
