from hypothesis import given
from hypothesis import strategies as st

from jinlin.io.chunking import batch_by_size, chunk_text
from jinlin.io.sharding import read_utf8_range, shard_files

texts = st.lists(st.text("ab店𠮷\n", max_size=12), max_size=8)


@given(texts, st.integers(1, 9))
def test_chunks_have_requested_size_and_concatenate_to_input(parts, size):
    whole = "".join(parts)
    assert list(chunk_text(parts, size)) == [whole[i : i + size] for i in range(0, len(whole), size)]
    assert "".join(chunk_text(parts, size, lambda text: text.rfind("\n") + 1 or len(text))) == whole


@given(texts, st.integers(1, 9))
def test_batches_end_as_soon_as_they_reach_size(parts, size):
    batches = list(batch_by_size(parts, len, size))
    assert [part for batch in batches for part in batch] == parts
    assert all(len("".join(batch[:-1])) < size <= len("".join(batch)) for batch in batches[:-1])


@given(st.text("ab店𠮷", min_size=9, max_size=30), st.integers(4, 8))
def test_byte_ranges_cover_each_character_once(tmp_path_factory, text, max_bytes):
    path = tmp_path_factory.mktemp("shards") / "a.txt"
    path.write_text(text, encoding="utf-8")
    shards = shard_files([path], lambda file: file, max_bytes, lambda file: True)
    assert (
        "".join(block for shard in shards for block in read_utf8_range(path, shard.byte_range)) == text + "\n"
    )
