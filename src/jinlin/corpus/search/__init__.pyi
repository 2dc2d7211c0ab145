from .evidence import Evidence as Evidence
from .evidence import EvidenceSentence as EvidenceSentence
from .index import SearchIndex as SearchIndex
from .searcher import Hit as Hit
from .searcher import Searcher as Searcher
from .searcher import SearchResult as SearchResult
