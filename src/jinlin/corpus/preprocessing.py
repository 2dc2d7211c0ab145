"""Read a corpus once, and convert it into a stream of word ids in temporary files."""

import json
import os
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from jinlin import pubmed, words
from jinlin.artifacts.schemas import vectors_corpus as schema
from jinlin.core import progress
from jinlin.core.errors import InputError
from jinlin.core.executors import open_pool, resolve_thread_count
from jinlin.core.messages import Message
from jinlin.core.validation import PositiveInt, validate_arguments
from jinlin.corpus.conversion import Blocks, convert_tokens, encode_text, sort_vocabulary
from jinlin.corpus.corpus import Corpus
from jinlin.corpus.preparation import PHRASE_SEPARATOR, Preparation
from jinlin.corpus.records import TextBlock
from jinlin.corpus.sources import ReadOptions, Source, WordList, open_source, read_word_list
from jinlin.corpus.storage import ArrayStore
from jinlin.corpus.tokenizer import Tokenizer
from jinlin.corpus.word_mapping import WordMapper
from jinlin.io.arrays import ScratchArray
from jinlin.io.paths import PathLike
from jinlin.text.unicode import HAN

if TYPE_CHECKING:
    from jinlin.words.segmentation.segmenter import Segmenter

SMALL_CORPUS_TOKENS = 100_000
MAX_STORED_INPUTS = 20
_MIN_HAN_FRACTION = 0.05
_UNSEGMENTED_HAN = re.compile(f"[{HAN}]{{5,}}")
_HAN_CHARACTER = re.compile(f"[{HAN}]")


@validate_arguments
def prepare(
    source: Source,
    *,
    preparation: Preparation | None = None,
    tokenized: bool = False,
    lexicon: "words.Lexicon | PathLike | None" = None,
    terms: WordList | None = None,
    stop_words: WordList | None = None,
    years: str | int | tuple[int | None, int | None] | None = None,
    tokenizer: Tokenizer | None = None,
    min_count: PositiveInt | None = None,
    field: str | None = None,
    encoding: str | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
) -> Corpus:
    """Prepare text for training and search.

    Args:
        source: Files, directories, articles, strings, or lists of tokens, which are left as they are.
        preparation: The steps to apply. Defaults to all.
        tokenized: Only split on whitespace.
        lexicon: Segments Chinese. By default its words are discovered from `source`.
        terms: Words and phrases that each become one word, as written: a list, or a file with one a line.
        stop_words: Words and phrases to drop besides the built-in ones, in the same form.
        years: The publication years of the records to keep, such as `"2020:2023"`.
        tokenizer: An earlier model's tokenizer, whose preparation, phrases and spellings are reused.
        min_count: The count at which a word gets a vector. Defaults to 5, or 2 below 100,000 tokens.
        field: The column of a table that holds the text.
        encoding: The encoding of the files. By default it is detected.
        threads: The number of cores to use. The result does not depend on it.
        scheduler: The address of a Dask scheduler whose workers parse the records and convert the text.

    Returns:
        The corpus.

    Raises:
        InputError: The input is unreadable or has no words, or an argument does not apply to it.
    """
    resolve_thread_count(threads)
    period = None if years is None else pubmed.parse_years(years)
    user_terms, user_stop_words = read_word_list(terms), read_word_list(stop_words)
    files, text_blocks, has_token_lists = open_source(
        source, ReadOptions(field, encoding, period, threads, scheduler)
    )
    preparation = _resolve_preparation(preparation, tokenized or has_token_lists, tokenizer)
    if isinstance(lexicon, str | os.PathLike):
        lexicon = words.load(lexicon)

    source_text, record_metadata, han_fraction = _write_records(text_blocks)
    if lexicon is None and preparation.tokenize and han_fraction > _MIN_HAN_FRACTION:
        progress.report_note("The text is Chinese, so its words are discovered first.")
        known = [word for word in tokenizer.han_word_counts if len(word) > 1] if tokenizer else None
        blocks = (block.tobytes().decode() for block in source_text.read_blocks())
        lexicon = words.discover(blocks, dictionary=known, threads=threads)
    segmenter = (
        None if lexicon is None else _keep_terms_whole(lexicon.segmenter, [*user_terms, *user_stop_words])
    )
    with open_pool(threads, scheduler) as pool:
        word_blocks, token_ids = encode_text(source_text, preparation, segmenter, pool)
        lemmas = names = list(token_ids)
        if is_mapped := bool(preparation.changes_tokens or user_terms or user_stop_words):
            inherited = tokenizer.vocabulary.words if tokenizer else []
            phrases = [word for word in inherited if PHRASE_SEPARATOR in word]
            mapper = WordMapper(preparation, token_ids, user_terms, user_stop_words, phrases)
            word_blocks, lemmas, surface_forms = convert_tokens(word_blocks, mapper, pool)
            names = _choose_names(lemmas, surface_forms, mapper.term_names, tokenizer)
    vocabulary, word_blocks = sort_vocabulary(word_blocks, names, break_ties_by_name=is_mapped)
    if not len(vocabulary):
        name = files[0] if len(files) == 1 else Message("The input")
        raise InputError(
            "{name} holds no words", "Give text, or PubMed records with titles or abstracts.", name=name
        )

    min_count = min_count or (5 if vocabulary.counts.sum() >= SMALL_CORPUS_TOKENS else 2)
    metadata = schema.CorpusMetadata(
        vocabulary_size=int((vocabulary.counts >= min_count).sum()),
        min_count=min_count,
        preparation=preparation.to_stored(),
        inputs=list(map(str, files[:MAX_STORED_INPUTS])),
        years=period,
        terms=user_terms,
        stop_words=user_stop_words,
    )
    aliases = {
        lemma: name for lemma, name in zip(lemmas, names, strict=True) if lemma != name and name in vocabulary
    }
    arrays = vocabulary.to_arrays(schema.WORDS, schema.COUNTS) | {
        schema.ALIASES: np.frombuffer(json.dumps(aliases).encode(), np.uint8),
        schema.TOKENS: word_blocks.values,
        schema.TEXT: source_text.values,
        schema.RECORD_METADATA: record_metadata.values,
        schema.BLOCK_OFFSETS: np.column_stack(
            [word_blocks.offsets, source_text.offsets, record_metadata.offsets]
        ),
    }
    corpus = Corpus(metadata, ArrayStore.from_arrays(arrays), threads)
    _report_rare_terms(corpus, user_terms)
    return corpus


def _resolve_preparation(
    requested: Preparation | None, is_tokenized: bool, tokenizer: Tokenizer | None
) -> Preparation:
    required = Preparation.none() if is_tokenized else tokenizer and tokenizer.preparation
    if not required:
        return requested or Preparation()
    if requested not in (None, required):
        if is_tokenized:
            raise InputError(
                "Tokenised text is left as it is, so no preparation step applies",
                "Omit the steps, or {@tokenized}.",
            )
        raise InputError(
            "The text must be prepared as it was for the earlier model", "Omit the preparation steps."
        )
    return required


def _write_records(blocks: Iterable[TextBlock]) -> tuple[Blocks, Blocks, float]:
    """Return the text, the records' metadata, and the estimated fraction of unsegmented Chinese."""
    text_file, metadata_file = ScratchArray(np.uint8), ScratchArray(np.uint8)
    text_offsets, metadata_offsets = [0], [0]
    sampled_count, han_count = 1, 0
    with progress.track_task("Reading") as task:
        for lines, metadata in blocks:
            text_offsets.append(text_file.append(lines.encode(errors="replace")))
            metadata_offsets.append(metadata_file.append(metadata.encode(errors="replace")))
            sample = lines[len(lines) // 2 :][:5000] if len(lines) > 10_000 else lines
            sampled_count += len(sample)
            han_count += sum(map(len, _UNSEGMENTED_HAN.findall(sample)))
            task.advance(1, Message("{size:,.0f} MB", size=text_offsets[-1] / 1e6))
    return (
        Blocks(text_file.map_array(), text_offsets),
        Blocks(metadata_file.map_array(), metadata_offsets),
        han_count / sampled_count,
    )


def _keep_terms_whole(segmenter: "Segmenter", terms: list[str]) -> "Segmenter":
    chinese_terms = [
        term for term in terms if _HAN_CHARACTER.search(term) and len(term) > 1 and " " not in term
    ]
    return segmenter.with_phrases(chinese_terms) if chinese_terms else segmenter


def _choose_names(
    lemmas: list[str], surface_forms: dict[int, str], term_names: set[str], earlier: Tokenizer | None
) -> list[str]:
    """Return each word's displayed spelling. The user's terms and an earlier model's words keep theirs."""

    def choose_name(word_id: int, lemma: str) -> str:
        if lemma in term_names or (earlier and lemma in earlier.vocabulary):
            return lemma
        return (earlier and earlier.aliases.get(lemma)) or surface_forms.get(word_id, lemma)

    return [choose_name(word_id, lemma) for word_id, lemma in enumerate(lemmas)]


def _report_rare_terms(corpus: Corpus, terms: list[str]) -> None:
    if terms:
        tokenizer = corpus.create_tokenizer()
        if rare := [term for term in terms if not tokenizer.find_word(term)]:
            progress.report_note(
                "{count:,} of {@terms} occur fewer than {min_count} times, and get no vector: {terms}.",
                count=len(rare),
                min_count=corpus.min_count,
                terms=rare[:10],
            )
