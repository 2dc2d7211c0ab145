"""JioNLP's new words, with its thresholds loosened: TEXT OUT.csv"""

import sys

import jionlp
from common import write_words

discovered_words = jionlp.new_word.new_word_discovery(
    sys.argv[1], min_freq=5, min_mutual_information=20, min_entropy=1
)
write_words(list(discovered_words), sys.argv[2])
