"""What searching needs of a corpus."""

from typing import Protocol

from jinlin.core.arrays import Int32Array, Int64Array
from jinlin.corpus.records import RecordStore
from jinlin.corpus.search.index import SearchIndex
from jinlin.corpus.tokenizer import Tokenizer
from jinlin.corpus.vocabulary import Vocabulary


class SearchableCorpus(Protocol):
    """The members are those of `Corpus`, which builds its index with this package."""

    records: RecordStore
    vocabulary_size: int

    @property
    def index(self) -> SearchIndex: ...
    @property
    def words(self) -> Vocabulary: ...
    @property
    def tokens(self) -> Int32Array: ...
    @property
    def token_count(self) -> int: ...
    @property
    def record_token_offsets(self) -> Int64Array: ...
    def create_tokenizer(self) -> Tokenizer: ...
