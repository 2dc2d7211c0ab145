"""gensim in its fastest mode: TEXT OUT.kv SETTINGS_JSON. `centre` subtracts the mean vector."""

import json
import sys

from gensim.models import Word2Vec

settings = json.loads(sys.argv[3])
centre = settings.pop("centre", False)
model = Word2Vec(corpus_file=sys.argv[1], min_count=5, **settings)
if centre:
    model.wv.vectors -= model.wv.vectors.mean(axis=0)
model.wv.save(sys.argv[2])
