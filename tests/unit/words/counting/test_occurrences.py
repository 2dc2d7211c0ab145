import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from jinlin.core.executors import open_pool
from jinlin.words.alphabet import fold_word
from jinlin.words.counting import blocks
from jinlin.words.counting.occurrences import OccurrenceCounter
from jinlin.words.segmentation.kernels import fold_symbols
from jinlin.words.strings import StringArray, decode_text, encode_text
from jinlin.words.trie import build_trie, sum_contexts

STRINGS = st.lists(st.text("天地aＡ", min_size=1, max_size=4), max_size=8)


def find_starts(text, string):
    return [start for start in range(len(text)) if text.startswith(string, start)]


@given(st.text("天地aAａ\n", min_size=1, max_size=40), STRINGS)
def test_counts_across_blocks_equal_reference(text, strings):
    counter = OccurrenceCounter(StringArray.from_list(strings))
    with blocks.open_scratch_directory() as directory, open_pool(2) as pool:
        chunks = [encode_text(text[start : start + 3]) for start in range(0, len(text), 3)]
        written = [
            blocks.SymbolBlock.write_symbols(directory / str(n), chunk) for n, chunk in enumerate(chunks)
        ]
        counts = counter.count_in_corpus(blocks.BlockCorpus.from_blocks(directory, written), pool)
    assert counts.tolist() == [len(find_starts(fold_word(text), fold_word(string))) for string in strings]


@given(st.text("天地a\n", max_size=40), STRINGS)
def test_context_sums_equal_reference(text, strings):
    text += "\n"
    before, after = np.zeros((2, 0x10000), np.uint8)
    before[ord("天")], before[ord("地")], after[ord("\n")] = 1, 2, 1
    trie, nodes = build_trie(StringArray.from_list(strings))
    for string, sums in zip(
        strings, sum_contexts(trie, encode_text(text), 0, len(text), before, after)[nodes], strict=True
    ):
        starts = find_starts(text, string)
        preceding = [text[start - 1] for start in starts]
        end_count = sum(text[start + len(string)] == "\n" for start in starts)
        assert sums.tolist() == [
            max(starts, default=0),
            preceding.count("天"),
            preceding.count("地"),
            end_count,
        ]


def test_folding_kernel_equals_translation_table():
    text = "".join(map(chr, [*range(0x250), *range(0xFEE0, 0x10000)]))
    assert decode_text(fold_symbols(encode_text(text))) == fold_word(text)
