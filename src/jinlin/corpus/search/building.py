"""Build the arrays of a search index from stored records, in memory that follows the vocabulary."""

from array import array
from collections import defaultdict
from itertools import pairwise

import numpy as np

from jinlin.artifacts.schemas import vectors_corpus as schema
from jinlin.core import progress
from jinlin.core.arrays import Int32Array, Int64Array
from jinlin.core.executors import WorkerPool, open_pool
from jinlin.corpus.encoding import TokenEncoder
from jinlin.corpus.preparation import Preparation
from jinlin.corpus.records import RecordStore
from jinlin.corpus.search import kernels
from jinlin.corpus.search.analysis import (
    KEY_SEPARATOR,
    compute_stems,
    format_value_key,
    normalize_form,
    separate_han_characters,
    split_forms,
)
from jinlin.corpus.search.postings import Postings
from jinlin.corpus.search.query import Field
from jinlin.corpus.search.strings import StringTable
from jinlin.corpus.sentinels import LINE_END, SENTINELS
from jinlin.corpus.storage import Arrays
from jinlin.io.arrays import ScratchArray, read_slice, release_pages

_BLOCKS_PER_RELEASE = 128


def build_index(records: RecordStore, preparation: Preparation, threads: int | None) -> Arrays:
    """Return every array of `schema.INDEX_ARRAYS` for `records`."""
    with progress.track_task("Indexing", 2 * records.block_count) as task, open_pool(threads) as pool:
        forms, raw_stream, arrays = _encode_records(records, pool, task)
        keys = [f"{normalize_form(form)}{KEY_SEPARATOR}{form}" for form in forms]
        order = sorted(range(len(keys)), key=keys.__getitem__)
        keys = [keys[index] for index in order]
        arrays[schema.FORM_KEYS], arrays[schema.FORM_KEY_OFFSETS] = StringTable.from_sorted(keys)
        arrays |= _build_stems([key.partition(KEY_SEPARATOR)[0] for key in keys], preparation)
        new_ids = np.append(np.argsort(np.array(order, np.int64)), SENTINELS).astype(np.int32)
        arrays |= _invert_stream(raw_stream, new_ids, records.block_starts, arrays, task)
    return arrays | _index_values(records)


def _encode_records(
    records: RecordStore, pool: WorkerPool, task: progress.Task
) -> tuple[list[str], Int32Array, Arrays]:
    """Return the forms in order of first occurrence, their stream, and the layout of each record in it."""
    encoder, scratch = TokenEncoder(split_forms, split_sentences=True), ScratchArray(np.int32)
    offsets, title_lengths = np.zeros(len(records) + 1, np.int64), np.zeros(len(records), np.int32)
    streams = encoder.encode_blocks(
        range(records.block_count),
        lambda block: separate_han_characters(records.read_block_text(block)),
        pool,
    )
    for block, stream in enumerate(streams):
        first, stop = records.block_starts[block : block + 2]
        layout = records.offsets[first : stop + 1]
        first_lines = records.find_first_lines(block)
        line_starts = np.append(0, np.flatnonzero(stream == LINE_END) + 1)
        offsets[first : stop + 1] = len(scratch) + line_starts[first_lines]
        has_title = np.diff(layout[:, schema.METADATA_COLUMN]) > 0
        title_lengths[first:stop] = np.diff(line_starts)[first_lines[:-1]] * has_title
        scratch.append(stream)
        task.advance()
    arrays: Arrays = {schema.STREAM_OFFSETS: offsets, schema.TITLE_LENGTHS: title_lengths}
    return list(encoder.ids), scratch.map_array(), arrays


def _build_stems(terms: list[str], preparation: Preparation) -> Arrays:
    distinct_terms = list(dict.fromkeys(terms))
    stems_by_term = dict(zip(distinct_terms, compute_stems(distinct_terms, preparation), strict=True))
    stems = sorted(set(stems_by_term.values()))
    stem_ids = {stem: index for index, stem in enumerate(stems)}
    form_stems = np.array([stem_ids[stems_by_term[term]] for term in terms], np.int32)
    table = StringTable.from_sorted(stems)
    return {
        schema.STEMS: table.data,
        schema.STEM_OFFSETS: table.offsets,
        schema.FORM_STEMS: form_stems,
        schema.STEM_FORMS: np.argsort(form_stems, kind="stable").astype(np.int32),
        schema.STEM_FORM_OFFSETS: _accumulate_counts(np.bincount(form_stems, minlength=len(stems))),
    }


def _invert_stream(
    raw_stream: Int32Array, new_ids: Int32Array, block_starts: Int64Array, arrays: Arrays, task: progress.Task
) -> Arrays:
    """Renumber the stream, and sort its records by form with a counting sort."""
    offsets, form_stems = arrays[schema.STREAM_OFFSETS], arrays[schema.FORM_STEMS]
    blocks = [
        (first, int(offsets[first]), int(offsets[stop]), offsets[first + 1 : stop + 1] - offsets[first])
        for first, stop in pairwise(block_starts.tolist())
    ]
    by_form, by_stem = _create_counter(len(form_stems)), _create_counter(len(arrays[schema.STEM_OFFSETS]) - 1)
    scratch, identity = ScratchArray(np.int32), np.arange(len(form_stems), dtype=np.int32)
    for first, start, stop, ends in blocks:
        block = new_ids.take(read_slice(raw_stream, start, stop))
        kernels.count_records(block, ends, first, identity, by_form)
        kernels.count_records(block, ends, first, form_stems, by_stem)
        scratch.append(block)
    stream, posting_offsets = scratch.map_array(), _accumulate_counts(by_form.counts)

    size = int(posting_offsets[-1])
    postings = Postings(
        posting_offsets.copy(), ScratchArray.allocate(np.int32, size), ScratchArray.allocate(np.uint8, size)
    )
    by_form.last_records.fill(-1)
    for index, (first, start, stop, ends) in enumerate(blocks, 1):
        block = read_slice(stream, start, stop)
        kernels.fill_postings(
            block, ends, first, arrays[schema.TITLE_LENGTHS], postings, by_form.last_records
        )
        if index % _BLOCKS_PER_RELEASE == 0:
            release_pages(postings.records)
            release_pages(postings.counts)
        task.advance()
    return {
        schema.STREAM: stream,
        schema.POSTING_OFFSETS: posting_offsets,
        schema.POSTING_RECORDS: postings.records,
        schema.POSTING_COUNTS: postings.counts,
        schema.STEM_RECORD_COUNTS: by_stem.counts,
    }


def _index_values(records: RecordStore) -> Arrays:
    """Index the fields that match as a whole: ids, MeSH headings, keywords and years."""
    years = np.zeros(len(records), np.int16)
    entry_ids: dict[Field, dict[str, int]] = defaultdict(dict)
    values: list[tuple[Field, str]] = []
    entries, owners = array("i"), array("i")
    for index, record in records.iterate_metadata():
        years[index] = record.year if record.year and 0 < record.year <= 9999 else 0
        identifiers = (record.pmid or record.id, record.doi)
        for field, field_values in (
            (Field.ID, identifiers),
            (Field.MESH, record.mesh_headings),
            (Field.KEYWORD, record.keywords),
        ):
            ids = entry_ids[field]
            for value in dict.fromkeys(filter(None, field_values)):
                entries.append(ids.setdefault(value, len(values)))
                owners.append(index)
                if entries[-1] == len(values):
                    values.append((field, value))
    keys = [
        f"{format_value_key(field, value)}{KEY_SEPARATOR}{' '.join(value.split())}" for field, value in values
    ]
    order = sorted(range(len(keys)), key=keys.__getitem__)
    sorted_entries = np.argsort(np.array(order, np.int64))[np.asarray(entries)]
    table = StringTable.from_sorted([keys[index] for index in order])
    return {
        schema.YEARS: years,
        schema.VALUE_KEYS: table.data,
        schema.VALUE_KEY_OFFSETS: table.offsets,
        schema.VALUE_RECORDS: np.asarray(owners)[np.argsort(sorted_entries, kind="stable")],
        schema.VALUE_RECORD_OFFSETS: _accumulate_counts(np.bincount(sorted_entries, minlength=len(keys))),
    }


def _create_counter(size: int) -> kernels.Counter:
    return kernels.Counter(np.zeros(size, np.int64), np.full(size, -1, np.int32))


def _accumulate_counts(counts: Int64Array) -> Int64Array:
    return np.append(0, np.cumsum(counts)).astype(np.int64)
