"""SmoothNLP's ranked phrases: TEXT OUT.csv"""

import sys

from common import read_lines, write_words
from smoothnlp.algorithm.phrase import extract_phrase

write_words(extract_phrase(read_lines(sys.argv[1]), top_k=100_000), sys.argv[2])
