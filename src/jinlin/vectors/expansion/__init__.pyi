from .expander import expand_terms as expand_terms
from .query import SearchQuery as SearchQuery
from .query import build_query as build_query
