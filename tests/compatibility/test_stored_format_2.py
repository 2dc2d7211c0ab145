"""Each kind of format 2 artifact keeps its answers."""

from pathlib import Path

from jinlin import places, vectors, words

FORMAT_2 = Path(__file__).with_name("stored") / "2"
LEFT_TABLE = FORMAT_2.with_name("1") / "left.csv"
PAIRS = [("b1", "a1"), ("b2", "a2"), ("b3", "a3")]


def test_match_result_keeps_links_and_explanations():
    result = places.load(FORMAT_2 / "places")
    assert result.links.filter(status="match").select("left_id", "right_id").rows() == PAIRS
    assert result.explain("b1", "a1").linked


def test_merge_keeps_entities():
    entity_ids = dict(places.load(FORMAT_2 / "places-entities").rows.select("id", "entity_id").rows())
    assert all(entity_ids[left] == entity_ids[right] for left, right in PAIRS)
    assert len(set(entity_ids.values())) == len(entity_ids) - len(PAIRS)


def test_diff_keeps_pairs():
    changes = places.load(FORMAT_2 / "places-diff").changes
    assert sorted(changes.select("old_id", "new_id").drop_nulls().rows()) == PAIRS


def test_index_answers_lookups():
    answers = places.load(FORMAT_2 / "places-index").lookup(LEFT_TABLE)
    assert answers.filter(status="match").select("left_id", "right_id").rows() == PAIRS


def test_trained_lexicon_keeps_cut_user_word_and_text():
    lexicon = words.load(FORMAT_2 / "words")
    assert lexicon.cut("我们已经生产固态电池") == ["我们", "已经", "生产", "固态电池"]
    assert lexicon.table["example"].drop_nulls().len() > 0


def test_word_vectors_keep_neighbors_and_evidence():
    word_vectors = vectors.load(FORMAT_2 / "vectors")
    assert set(word_vectors.similar("cat", top=2)["word"]) == {"dog", "horse"}
    assert word_vectors.evidence("cat").height > 0
