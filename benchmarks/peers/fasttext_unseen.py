"""fastText's skip-gram at its defaults, and its vector for each listed word: TEXT WORDS OUT.npy THREADS"""

import sys

import fasttext
import numpy as np
from common import read_lines

model = fasttext.train_unsupervised(sys.argv[1], model="skipgram", thread=int(sys.argv[4]), verbose=0)
np.save(sys.argv[3], np.array([model[word] for word in read_lines(sys.argv[2])]))
