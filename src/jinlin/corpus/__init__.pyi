from .corpus import Corpus as Corpus
from .preparation import Preparation as Preparation
from .preprocessing import prepare as prepare
from .tokenizer import Tokenizer as Tokenizer
from .vocabulary import Vocabulary as Vocabulary
