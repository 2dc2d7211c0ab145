import pickle
import shutil

import polars as pl
import pytest

from jinlin import InputError, words
from jinlin.words.strings import decode_text


@pytest.fixture(scope="module")
def private_lexicon_path(reviews, tmp_path_factory):
    directory = tmp_path_factory.mktemp("private")
    records = [
        f"{context}鼹鼯鼬{number}号病历MRN90210。"
        for number, context in enumerate(["患者", "今天", "复诊", "请看"])
    ]
    (directory / "ward-7.txt").write_text("\n".join(reviews[:500] + records), encoding="utf-8")
    words.discover(directory / "ward-7.txt", min_count=5).save(directory / "lexicon")
    return directory / "lexicon"


def test_model_holds_no_text_path_or_rare_string(private_lexicon_path, reviews):
    lexicon = words.load(private_lexicon_path)
    stored = [path.read_bytes() for path in private_lexicon_path.iterdir()] + [pickle.dumps(lexicon)]
    stored.append(pl.read_parquet(private_lexicon_path / "words.parquet").write_csv().encode())
    for secret in ("鼹鼯", "90210", "ward-7", reviews[0][:12]):
        assert not any(
            secret.encode(encoding) in data for data in stored for encoding in ("utf-8", "utf-32-le")
        )
    segmenter, text = lexicon.segmenter, decode_text(lexicon.text)
    assert all(text.count(word) >= 5 for word in segmenter.words.to_series() if "0" not in word)
    assert (
        segmenter.position_scores[-1] == segmenter.position_scores.take(ord("鼹"), axis=0, mode="clip")
    ).all()


def test_model_without_corpus_cuts_and_lists_but_names_what_why_needs(lexicon, lexicon_path, tmp_path):
    copy = words.load(shutil.copytree(lexicon_path, tmp_path / "shared"))
    assert copy.cut("我们的朋友") == lexicon.cut("我们的朋友")
    assert copy.table.drop("example").equals(lexicon.table.drop("example"))
    assert copy.table["example"].null_count() == len(copy) > lexicon.table["example"].null_count()
    with pytest.raises(InputError, match=r"shared\.corpus"):
        copy.why("朋友")
