"""The top 10 records for each query, by BM25 with stemming: RECORDS.jsonl.gz QUERIES.txt OUT.csv."""

import csv
import json
import sys
from pathlib import Path

import bm25s
import Stemmer
from common import read_lines


def tokenize_texts(texts: list[str]) -> object:
    return bm25s.tokenize(texts, stopwords="en", stemmer=Stemmer.Stemmer("english"), show_progress=False)


records, queries = [json.loads(line) for line in read_lines(sys.argv[1])], read_lines(sys.argv[2])
retriever = bm25s.BM25()
retriever.index(
    tokenize_texts([f"{record['title']} {record['abstract']}" for record in records]), show_progress=False
)
indices, _ = retriever.retrieve(tokenize_texts(queries), k=10, show_progress=False)
with Path(sys.argv[3]).open("w", encoding="utf-8", newline="") as file:
    rows = (
        [query, records[index]["id"]] for query, hits in zip(queries, indices, strict=True) for index in hits
    )
    csv.writer(file).writerows([["query", "id"], *rows])
