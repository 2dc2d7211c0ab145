"""Open vectors memory-mapped, and list each query's 15 nearest words: MODEL.kv QUERIES"""

import sys

from common import read_lines
from gensim.models import KeyedVectors

vectors = KeyedVectors.load(sys.argv[1], mmap="r")
for query in read_lines(sys.argv[2]):
    print(vectors.most_similar(query, topn=15))
