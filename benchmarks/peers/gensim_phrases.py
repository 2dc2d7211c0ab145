"""gensim with two passes of its phrases: TEXT QUERIES OUT.csv. Writes the 15 nearest words of each query."""

import csv
import sys
from pathlib import Path

from gensim.models import Word2Vec
from gensim.models.phrases import ENGLISH_CONNECTOR_WORDS, Phrases

text_path, queries_path, output_path = map(Path, sys.argv[1:])
sentences = [line.split() for line in text_path.read_text(encoding="utf-8").splitlines()]
for _ in range(2):
    phrases = Phrases(sentences, connector_words=ENGLISH_CONNECTOR_WORDS).freeze()
    sentences = [phrases[sentence] for sentence in sentences]
keyed = Word2Vec(sentences, sg=1, vector_size=128, window=10, sample=1e-4, epochs=5, workers=2).wv

with output_path.open("w", encoding="utf-8", newline="") as file:
    writer = csv.writer(file)
    writer.writerow(["query", "word"])
    for query in queries_path.read_text(encoding="utf-8").splitlines():
        phrase = query.replace(" ", "_")
        # A query that is not a phrase of the model is the mean of its words.
        if words := [phrase] if phrase in keyed else [word for word in query.split() if word in keyed]:
            writer.writerows([query, word] for word, _ in keyed.most_similar(words, topn=15))
