"""fastText's skip-gram with subwords, at its defaults: TEXT OUT.txt THREADS"""

import sys

import fasttext
from common import write_vectors

model = fasttext.train_unsupervised(sys.argv[1], model="skipgram", thread=int(sys.argv[3]), verbose=0)
write_vectors(model.words, [model[word] for word in model.words], sys.argv[2])
