"""The word2vec trainers."""
