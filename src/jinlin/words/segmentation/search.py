"""Search mode: each token with its subwords and characters, so that a query matches however it is cut."""

from jinlin.words.segmentation import kernels
from jinlin.words.segmentation.segmenter import Segmenter, Token
from jinlin.words.strings import decode_text, encode_text


def tokenize_for_search(segmenter: Segmenter, text: str) -> list[Token]:
    """Return the index terms of `text` with their offsets."""
    symbols = encode_text(text)
    types, table, _ = segmenter.kernel_tables
    spans = kernels.find_search_spans(symbols, segmenter.find_boundaries(symbols), types, table)
    return [Token(text[start:end], start, end) for start, end in spans.tolist() if text[start] != "\n"]


def insert_search_terms(segmenter: Segmenter, text: str) -> str:
    """Return the index terms of `text`, line for line, with one space between them."""
    symbols = encode_text(text)
    types, table, _ = segmenter.kernel_tables
    spans = kernels.find_search_spans(symbols, segmenter.find_boundaries(symbols), types, table)
    return decode_text(kernels.join_spans(symbols, spans))
