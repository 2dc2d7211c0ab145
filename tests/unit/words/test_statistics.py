import math
import random
import re
from collections import Counter, defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jinlin import InputError, words
from jinlin.words.counting import blocks, counter


def count_by_brute_force(text, min_count, max_length):
    runs = re.findall("[\u4e00-\u9fff𠮷]+", text)
    counts, sides = Counter(), defaultdict(lambda: (Counter(), Counter()))
    for run in runs:
        for start in range(len(run)):
            for end in range(start + 1, min(start + max_length, len(run)) + 1):
                counts[run[start:end]] += 1
                for side, neighbour in zip(
                    sides[run[start:end]],
                    (run[start - 1 : start] * (start > 0), run[end : end + 1]),
                    strict=True,
                ):
                    side[neighbour or object()] += 1
    pairs = sum(len(run) - 1 for run in runs)
    rows = []
    for word, count in sorted(counts.items(), key=lambda item: (-item[1], item[0])):
        if len(word) > 1 and count >= min_count:
            entropies = [
                -sum(n / count * math.log2(n / count) for n in side.values()) for side in sides[word]
            ]
            solidity = min(count * pairs / (counts[word[:i]] * counts[word[i:]]) for i in range(1, len(word)))
            rows.append((word, len(word), count, *entropies, solidity))
    return rows


@pytest.fixture(scope="module")
def large_text():
    rng = random.Random(0)
    vocabulary = [
        "".join(chr(0x4E00 + rng.randrange(900)) for _ in range(rng.randint(1, 3))) for _ in range(5000)
    ]
    return "".join(rng.choices([*vocabulary, *"，" * 300], k=1_200_000))


@given(st.text("天地人𠮷 ，1a\n", max_size=200), st.integers(1, 3), st.integers(2, 6))
def test_counts_equal_brute_force(text, min_count, max_length):
    text += "，天地，天地，天地"
    result = words.stats([text], min_count=min_count, max_length=max_length, min_entropy=0, min_solidity=0)
    expected = count_by_brute_force(text, min_count, max_length)
    assert result.table.rows() == [pytest.approx(row) for row in expected]


def test_counts_are_independent_of_memory_limit_and_threads(large_text):
    limited = words.stats([large_text], memory="370MB", min_count=2, threads=1)
    assert len(list(limited.iter_batches())) > 1
    assert limited.table.equals(words.stats([large_text], min_count=2, threads=2).table)


def test_spilled_partitions_give_equal_counts(large_text, monkeypatch):
    expected = words.stats([large_text]).table
    monkeypatch.setattr(counter, "MAX_SCANS", 1)
    monkeypatch.setattr(counter, "SPILLING_SCANS", 2)
    assert words.stats([large_text], memory="370MB").table.equals(expected)


def test_cluster_counts_survive_worker_loss(large_text, write, killing_a_worker):
    path = write("text.txt", large_text)
    with killing_a_worker("Counting") as scheduler:
        clustered = words.stats(path, scheduler=scheduler)
    assert clustered.table.equals(words.stats(path).table)


def test_single_repeated_character_is_counted_exactly():
    result = words.stats(["哈" * 600_000], min_entropy=0, min_solidity=0, memory="370MB")
    assert result.table["frequent"].to_list() == list(range(599_999, 599_990, -1))


def test_lines_without_han_are_skipped():
    assert "机器学习" in words.stats(["", "……", "机器学习"] * 5).table["word"]


@pytest.mark.parametrize(
    ("text", "options", "reason"),
    [
        ("plain English", {}, "no Chinese"),
        ("机器学习", {}, "too little text"),
        ("机器学习，" * 9, {"min_entropy": 9}, "min_entropy"),
        ("机器学习，" * 9, {"min_solidity": 1e9}, "min_solidity"),
    ],
)
def test_empty_result_reports_its_cause(text, options, reason):
    with pytest.raises(InputError, match=reason):
        words.stats([text], **options)


def test_command_reads_stdin_and_prints_summary(run):
    outcome = run("words", "stats", "-", stdin="机器学习，".encode("gb18030") * 50)
    assert outcome.table.columns == [
        "word",
        "length",
        "frequent",
        "entropy_left",
        "entropy_right",
        "solid_degree",
    ]
    assert re.search(r"pairs counted +150\n.*distinct pairs +3\n.*Quantiles", outcome.err, re.DOTALL)


@pytest.mark.parametrize("shard_bytes", [1000, 1001, 1002])
def test_byte_range_shards_give_equal_counts(large_text, write, monkeypatch, shard_bytes):
    text = large_text[:20_000].replace("，", "𠮷\r\n")
    expected = words.stats([text], min_count=2).table
    monkeypatch.setattr(blocks, "SHARD_BYTES", shard_bytes)
    monkeypatch.setattr(blocks, "BLOCK_SIZE", 97)
    assert words.stats(write("text.txt", text), min_count=2).table.equals(expected)


@pytest.mark.parametrize("options", [{"max_length": 64}, {"min_count": 0}, {"memory": "a lot"}])
def test_invalid_argument_is_named(options):
    with pytest.raises(InputError) as raised:
        words.stats(["机器学习"] * 5, **options)
    assert raised.value.parameter in options
