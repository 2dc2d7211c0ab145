import random

import pytest

from jinlin import vectors
from jinlin.demo.abstracts import write_abstracts

TOPICS = ["cat dog horse sheep goat", "iron gold zinc lead tin", "oak elm ash yew fir"]


@pytest.fixture(scope="session")
def abstracts_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("abstracts") / "abstracts.xml.gz"
    write_abstracts(path, 600)
    return path


@pytest.fixture(scope="session")
def model_path(abstracts_path):
    path = abstracts_path.with_name("model")
    vectors.train(abstracts_path, dim=32, epochs=10, threads=1).save(path)
    return path


@pytest.fixture(scope="session")
def space(model_path):
    return vectors.load(model_path)


@pytest.fixture(scope="session")
def topics():
    return [topic.split() for topic in TOPICS]


@pytest.fixture(scope="session")
def make_sentences():
    """Return token lists, each of whose six words come from one of `topics`."""

    def make_sentences(topics, count=600, seed=0):
        rng = random.Random(seed)
        return [rng.choices(rng.choice(topics), k=6) for _ in range(count)]

    return make_sentences


@pytest.fixture(scope="session")
def sentences(make_sentences, topics):
    return make_sentences(topics)


@pytest.fixture
def royals_path(write, tmp_path):
    rows = "king 1 1 0\nqueen 1 0 1\nman 0 1 0\nwoman 0 0 1\nstone -1 -1 -1\n"
    vectors.import_vectors(write("royals.txt", rows)).save(tmp_path / "royals")
    return tmp_path / "royals"


@pytest.fixture(scope="session")
def long_covid_space(shared_data):
    return vectors.train(shared_data / "pubmed" / "long-covid.xml.gz", epochs=10, threads=1)
