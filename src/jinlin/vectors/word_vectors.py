"""The public interface of a model. Each query's implementation is imported on first use."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from jinlin.artifacts.schemas.vectors import Provenance
from jinlin.core.arrays import Float32Array
from jinlin.core.errors import InputError, require_extra
from jinlin.core.validation import PositiveInt, validate_arguments
from jinlin.corpus.preparation import Preparation
from jinlin.corpus.tokenizer import Tokenizer
from jinlin.corpus.vocabulary import Vocabulary
from jinlin.io.paths import PathLike
from jinlin.vectors import queries as neighbor_queries
from jinlin.vectors import storage
from jinlin.vectors.neighbors import normalize_rows
from jinlin.vectors.vector_space import LazyParts, Operands, Text, VectorSpace
from jinlin.vectors.weights import Word2VecWeights

if TYPE_CHECKING:
    import polars as pl

    from jinlin.pubmed.references import References
    from jinlin.vectors.expansion.query import SearchQuery
    from jinlin.vectors.expansion.syntax import Syntax


class WordVectors(VectorSpace):
    """The result of `train`, `load`, `import_vectors` and `from_gensim`.

    A *term* is one or several words, in any inflection. A term with no vector raises `UnknownTermError`,
    which is both an `InputError` and a `KeyError`.
    """

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle what the model's directory holds, which excludes the source text."""
        return build_model, (self.tokenizer, self.vectors, self.provenance, self.weights, self.resamples)

    @validate_arguments
    def similar(
        self,
        query: Operands = (),
        top: PositiveInt = 15,
        *,
        negative: Operands = (),
        min_count: PositiveInt | None = None,
    ) -> "pl.DataFrame":
        """List the nearest words by cosine.

        Args:
            query: A term, a raw vector, or several of either, which are added.
            top: The maximum number of words.
            negative: Terms or vectors to subtract.
            min_count: List only the words that occur this often.

        Returns:
            `word`, `similarity` and `count`. For terms, a model trained with `bootstrap` adds `mean`,
            `spread` and `stability`.

        Raises:
            InputError: A term has no vector, a vector has the wrong size, or the query is empty.
        """
        return neighbor_queries.list_neighbors(self, query, negative, top, min_count)

    @validate_arguments
    def similar_many(
        self, queries: Iterable[str], top: PositiveInt = 15, *, min_count: PositiveInt | None = None
    ) -> "pl.DataFrame":
        """List the neighbors of many terms at once.

        Args:
            queries: The terms.
            top: The maximum number of words for each.
            min_count: List only the words that occur this often.

        Returns:
            `query`, and the columns of `similar`. A term with no vector has one row of nulls, and its
            reason is reported as a note.
        """
        return neighbor_queries.list_batch_neighbors(self, queries, top, min_count)

    def analogy(self, a: str, b: str, c: str, top: int = 15) -> "pl.DataFrame":
        """Return the `top` words that are to `c` as `b` is to `a`, with the columns of `similar`."""
        return self.similar([b, c], top, negative=a)

    def similarity(self, first: Operands, second: Operands) -> float:
        """Return the cosine of `first` and `second`. Each is a term, a vector, or a set, which is averaged.

        Raises:
            InputError: A term has no vector, or a set is empty.
        """
        left, right = (normalize_rows(self._stack_operands(side).mean(axis=0)) for side in (first, second))
        return float(np.clip(left @ right, -1, 1))

    def find_outlier(self, terms: Iterable[str]) -> str:
        """Return the one of `terms` that is farthest from their mean.

        Raises:
            InputError: There are fewer than three terms, or one has no vector.
        """
        candidates = [terms] if isinstance(terms, str) else list(terms)
        if len(candidates) < 3:
            raise InputError("An outlier needs at least three terms", "Give a list of terms.")
        units = self.compute_term_vectors(neighbor_queries.resolve_terms(self, candidates))
        return candidates[int(np.argmin(units @ units.mean(axis=0)))]

    @validate_arguments
    def contexts(self, query: str, top: PositiveInt = 15) -> "pl.DataFrame":
        """Return the `top` most probable context words of the term `query`: `word`, `probability`, `count`.

        Raises:
            InputError: `query` has no vector, or the model was imported.
        """
        return neighbor_queries.list_contexts(self, query, top)

    def embed_text(self, text: Text) -> Float32Array:
        """Return the unit vector of `text`: a word, a phrase or a document, as a string or as tokens.

        An unseen or misspelt word gets a vector from its spelling. Frequent words weigh less.

        Raises:
            UnknownTermError: No word of `text` has or can be given a vector.
        """
        from jinlin.vectors.documents import make_empty_text_error

        [vector] = self.embed_texts([text])
        if not vector.any():
            raise make_empty_text_error(text)
        return np.asarray(vector)

    def embed_texts(self, texts: Iterable[Text]) -> Float32Array:
        """Return a matrix with `embed_text` of each of `texts`, and zeros for a text with no vector."""
        from jinlin.vectors.documents import embed_texts

        return embed_texts(self, texts)

    def compute_mover_distance(self, first: Text, second: Text) -> float:
        """Return the word mover's distance (Kusner et al. 2015) between the texts `first` and `second`.

        Raises:
            InputError: A text has no word with a vector, or the texts are too long.
        """
        from jinlin.vectors.documents import compute_mover_distance

        return compute_mover_distance(self, first, second)

    def evidence(self, *queries: str, top: int | None = 10) -> "pl.DataFrame":
        """List the sentences that hold every term, the most informative first.

        Args:
            *queries: The terms. They need not have vectors.
            top: The maximum number of sentences, or None for all.

        Returns:
            `pmid`, `year`, `retracted`, `sentence`, `id`, and the total numbers of records and sentences.

        Raises:
            InputError: The model's corpus is not available, or there is no term.
        """
        return self.searcher.find_evidence(queries, top).to_frame()

    def search(
        self,
        query: str | Iterable[str] = "",
        *,
        mode: Literal["boolean", "ranked"] = "boolean",
        like: str | int | Iterable[str | int] = (),
        top: int | None = None,
    ) -> "pl.DataFrame":
        """Search the records that the model was trained on.

        Args:
            query: One query or several: PubMed's syntax in Boolean mode, or plain text in ranked mode.
            mode: `boolean` gives exactly the records that match; `ranked` gives the most relevant.
            like: The ids of records, to order the results by similarity to them.
            top: The maximum number of records for each query. Defaults to all matches, or 20 if ranked.

        Returns:
            `query`, `id`, `score`, `title`, `year` and further details of each record, best first.

        Raises:
            InputError: The model's corpus is not available, the syntax is invalid, or an id is unknown.
        """
        return self.searcher.search_many(query, mode=mode, like=like, top=top)

    def expand(
        self,
        terms: str | Iterable[str],
        top: int = 15,
        *,
        sources: str | Iterable[str] | None = None,
        independent: bool = False,
    ) -> "pl.DataFrame":
        """List other names for each of `terms`, best first.

        Args:
            terms: Words or phrases that name one concept. One that no record has is reported and skipped.
            top: The most candidates for each term.
            sources: Some of vectors, abbreviation, apposition, spelling, mesh and keyword. Defaults to all.
            independent: Count each term's new records against that term alone, and not against all `terms`.

        Returns:
            `query`, `word`, `similarity`, `record_count`, `new_record_count`, `source`, and the `long_form`
            of an abbreviation. A model with resamples adds `mean`, `spread` and `stability`, as in `similar`.

        Raises:
            InputError: The corpus is missing, or no term is in it.
        """
        from jinlin.vectors.expansion import expand_terms

        return expand_terms(self, terms, top, sources=sources, independent=independent)

    def build_query(
        self,
        terms: str | Iterable[str],
        *,
        syntax: "Syntax" = "pubmed",
        known: "References | None" = None,
        encoding: str | None = None,
    ) -> "SearchQuery":
        """Join `terms` into a database query, with the inflections that the corpus has.

        Args:
            terms: Words, phrases, `prefix*` or `Heading[mh]`. The item `"AND"` starts another concept.
            syntax: `"pubmed"`, `"ovid"` or `"embase"`.
            known: Papers that the query should find: PMIDs, DOIs, or a file or export of them.
            encoding: The encoding of that file, if detection fails.

        Returns:
            The query, its counts, its recall on `known`, and a methods paragraph.

        Raises:
            InputError: The corpus is missing, a term is invalid, or `known` cannot be read.
        """
        from jinlin.vectors.expansion import build_query

        return build_query(self, terms, syntax=syntax, known=known, encoding=encoding)

    def to_gensim(self) -> Any:
        """Return a copy as gensim's `KeyedVectors`, with the counts if they are known.

        Raises:
            InputError: gensim is not installed.
        """
        with require_extra("gensim"):
            from gensim.models import KeyedVectors

        keyed = KeyedVectors(self.dim)
        keyed.add_vectors(self.words.words, self.vectors)
        if self.words.counts.any():
            keyed.expandos["count"] = self.words.counts.copy()
        return keyed

    def save(self, path: PathLike, *, keep_text: bool = True) -> None:
        """Save the model, which holds no source text and no word below the minimum count.

        Args:
            path: The directory.
            keep_text: Also save the text in the sibling directory `NAME.corpus`, for evidence and search.

        Raises:
            InputError: `path` is not writable, or holds something else.
        """
        storage.write_model(self, path, keep_text)

    def _stack_operands(self, operands: Operands) -> Float32Array:
        """Return a row for each operand. A word keeps its vector's length, as in gensim."""
        terms, vectors = neighbor_queries.split_operands(self, operands)
        if not terms and not len(vectors):
            raise InputError("A set of terms is empty", "Give at least one term on each side.")
        norms = [np.linalg.norm(self.vectors[term.rows], axis=1).mean() for term in terms]
        return np.concatenate(
            [self.compute_term_vectors(terms) * np.array(norms, np.float32)[:, None], vectors]
        )


def load(path: PathLike) -> WordVectors:
    """Open a saved model. It keeps answering if its directory is saved again.

    Args:
        path: The directory.

    Returns:
        The model, with the text in `NAME.corpus` if that is present.

    Raises:
        InputError: `path` is not a vectors model, or is damaged.
    """
    return WordVectors(*storage.read_model(path))


def build_model(
    tokenizer: Tokenizer,
    vectors: Float32Array,
    provenance: Provenance,
    weights: Word2VecWeights | None = None,
    resamples: Float32Array | None = None,
) -> WordVectors:
    """Return a model of arrays in memory, with no corpus."""
    return WordVectors(tokenizer, vectors, provenance, LazyParts(lambda: weights, lambda: resamples))


def build_imported_model(words: Vocabulary, vectors: Float32Array, source_name: str) -> WordVectors:
    """Return a model of the `vectors` of `words`, which came from `source_name`."""
    return build_model(Tokenizer(Preparation.none(), words), vectors, Provenance(imported_from=source_name))
