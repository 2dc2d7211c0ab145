"""`jinlin demo` and its synthetic inputs."""

import pytest

from jinlin import places, pubmed, vectors, words
from jinlin.demo.abstracts import write_abstracts
from jinlin.demo.data import write_data
from jinlin.demo.reviews import write_reviews


def test_demo_stores_models_that_find_planted_structure(demo):
    assert places.evaluate(places.load(demo / "places"), demo / "data" / "truth.csv").f1 > 0.85
    assert "服务" in words.load(demo / "words").table["word"]
    for name in ("vectors", "vectors-cbow"):
        assert "metformin" in vectors.load(demo / name).similar("insulin")["word"]


@pytest.mark.parametrize("name", ["data", "places", "vectors-cbow"])
def test_demo_refuses_to_overwrite_foreign_directory(run, write, tmp_path, name):
    (tmp_path / name).mkdir()
    user_file = write(f"{name}/README.txt", "mine")
    assert str(tmp_path / name) in run("demo", "-o", tmp_path, code=2).err
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [user_file]
    assert user_file.read_bytes() == b"mine"


def test_inputs_replace_earlier_run(tmp_path):
    reviews = write_data(tmp_path) / "reviews.txt"
    expected = reviews.read_bytes()
    reviews.write_bytes(b"")
    write_data(tmp_path)
    assert reviews.read_bytes() == expected


@pytest.mark.parametrize("write_corpus", [write_abstracts, write_reviews])
def test_seed_determines_corpus(tmp_path, write_corpus):
    contents = []
    for seed in (1, 1, 2):
        write_corpus(tmp_path / "corpus", 5, seed)
        contents.append((tmp_path / "corpus").read_bytes())
    assert contents[0] == contents[1] != contents[2]


def test_abstracts_parse_as_pubmed_xml(tmp_path):
    write_abstracts(tmp_path / "abstracts.xml.gz", article_count=3)
    articles = list(pubmed.read(tmp_path / "abstracts.xml.gz"))
    assert len(articles) == 3
    assert [section.label for section in articles[0].sections] == [
        "BACKGROUND",
        "METHODS",
        "RESULTS",
        "CONCLUSIONS",
    ]
