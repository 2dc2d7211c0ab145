"""Merge the records that several databases hold for one publication.

Records match by PMID, by DOI, or by title and year. Records with different PMIDs never merge, and
neither do records that match only by title and have different DOIs.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple
from unicodedata import normalize
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from jinlin.pubmed.article import Article

MIN_DISTINCTIVE_TITLE_BYTES = 30
"""A shorter title, such as "Editorial", matches only if the authors and abstracts do not disagree."""
MAX_COMPARED_CLUSTERS = 50
MIN_SHARED_WORD_FRACTION = 0.5

_NON_ALPHANUMERIC_BYTES = bytes(byte for byte in range(128) if not chr(byte).isalnum())
_NON_ALPHANUMERIC = re.compile(r"[\W_]+")
_GREEK_NAMES = str.maketrans(
    {"α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "ε": "epsilon", "κ": "kappa", "ω": "omega"}
)
_WORD = re.compile(r"[^\W\d_]{2,}")


class Duplicate(NamedTuple):
    """The record at `index` was merged into the one at `kept_index`, as their `matched_by` was equal."""

    index: int  # type: ignore[assignment]
    kept_index: int
    matched_by: str
    article: Article


class MergeResult(NamedTuple):
    merged_articles: dict[int, Article]
    duplicates: list[Duplicate]


@dataclass(eq=False)
class _Cluster:
    indices: list[int]
    pmid: str | None
    doi: bytes
    matched_by: dict[int, str] = field(default_factory=dict)


def hash_match_keys(article: Article) -> tuple[int, int]:
    """Return hashes of the DOI, and of the title with the year. A missing key gives 0."""
    return crc32(_get_doi_key(article)), crc32(_get_title_key(article))


def find_candidates(log: NDArray[np.void], is_current: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Mark the current rows of `log` that may have a duplicate. Only those need to be loaded and compared."""
    is_candidate = np.zeros(len(log), np.bool_)
    is_other_source = is_current & ~log["is_revision"]
    if not is_other_source.any():
        return is_candidate
    for name in ("pmid", "doi_hash", "title_hash"):
        keys = log[name]
        indices = np.flatnonzero(is_current & (keys > 0) & np.isin(keys, keys[is_other_source]))
        _, groups, counts = np.unique(keys[indices], return_inverse=True, return_counts=True)
        is_candidate[indices[counts[groups] > 1]] = True
    return is_candidate


def merge_duplicates(articles: Mapping[int, Article], pubmed_indices: Collection[int]) -> MergeResult:
    """Merge each cluster of matching records into the position of its first member.

    Args:
        articles: The candidates by index, in ascending order.
        pubmed_indices: The records that came in PubMed's own formats, whose fields take precedence.
            Among other records, the one read last does.
    """
    clusters = {
        index: _Cluster([index], article.pmid, _get_doi_key(article)) for index, article in articles.items()
    }
    rules: dict[str, Callable[[Article], object]] = {
        "pmid": lambda article: article.pmid,
        "doi": _get_doi_key,
        "title": _get_title_key,
    }
    for rule, get_key in rules.items():
        groups = defaultdict(list)
        for index, article in articles.items():
            if key := get_key(article):
                groups[key].append(index)
        for indices in groups.values():
            _join_group(indices, rule, clusters, articles)

    result = MergeResult({}, [])
    for cluster in dict.fromkeys(clusters.values()):
        if len(cluster.indices) == 1:
            continue
        kept_index = min(cluster.indices)
        ranked = sorted(cluster.indices, key=lambda index: (index in pubmed_indices, index), reverse=True)
        result.merged_articles[kept_index] = _merge_fields([articles[index] for index in ranked])
        for index, rule in sorted(cluster.matched_by.items()):
            result.duplicates.append(Duplicate(index, kept_index, rule, articles[index]))
    return result


def _join_group(
    indices: list[int], rule: str, clusters: dict[int, _Cluster], articles: Mapping[int, Article]
) -> None:
    """Join the cluster of each of `indices` to the first earlier one that does not conflict with it."""
    representatives: list[int] = []
    for index in indices:
        for earlier_index in representatives[-MAX_COMPARED_CLUSTERS:]:
            left, right = clusters[earlier_index], clusters[index]
            if left is right:
                break
            has_conflict = _are_different(left.pmid, right.pmid)
            if rule == "title":
                has_conflict |= _are_different(left.doi, right.doi)
                has_conflict |= _is_title_coincidence(articles[earlier_index], articles[index])
            if not has_conflict:
                _join_clusters(left, right, rule, clusters)
                break
        else:
            representatives.append(index)


def _join_clusters(left: _Cluster, right: _Cluster, rule: str, clusters: dict[int, _Cluster]) -> None:
    if right.indices[0] < left.indices[0]:
        left, right = right, left
    left.indices += right.indices
    left.pmid, left.doi = left.pmid or right.pmid, left.doi or right.doi
    left.matched_by |= {**right.matched_by, right.indices[0]: rule}
    clusters.update(dict.fromkeys(right.indices, left))


def _are_different(left: object, right: object) -> bool:
    return bool(left and right and left != right)


def _is_title_coincidence(left: Article, right: Article) -> bool:
    if len(normalize_title(left.title)) >= MIN_DISTINCTIVE_TITLE_BYTES:
        return False
    texts = [
        (" ".join(left.authors[:1]), " ".join(right.authors[:1])),
        (left.abstract, right.abstract),
    ]
    word_sets = [[set(_WORD.findall(text.lower())) for text in pair] for pair in texts]
    return any(
        len(left_words & right_words) < MIN_SHARED_WORD_FRACTION * min(len(left_words), len(right_words))
        for left_words, right_words in word_sets
    )


def _merge_fields(ranked: list[Article]) -> Article:
    """Take each field from the first record that has it, and the keywords from all."""
    merged = Article._make(next(filter(None, values), values[0]) for values in zip(*ranked, strict=True))
    keywords: dict[str, str] = {}
    for article in ranked:
        for keyword in article.keywords:
            keywords.setdefault(keyword.casefold(), keyword)
    return merged._replace(keywords=tuple(keywords.values()))


def _get_doi_key(article: Article) -> bytes:
    return (article.doi or "").lower().encode(errors="replace")


def _get_title_key(article: Article) -> bytes:
    title = normalize_title(article.title) if article.year else b""
    return title and b"%d %s" % (article.year or 0, title)


def normalize_title(title: str) -> bytes:
    """Return the letters and digits of `title` in lower case, without accents."""
    if title.isascii():
        return title.lower().encode().translate(None, _NON_ALPHANUMERIC_BYTES)
    return _NON_ALPHANUMERIC.sub("", normalize("NFKD", title).casefold().translate(_GREEK_NAMES)).encode()
