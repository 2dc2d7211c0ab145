import random

import pytest

from jinlin import words
from jinlin.demo.reviews import write_reviews


@pytest.fixture(scope="session")
def reviews(tmp_path_factory):
    path = tmp_path_factory.mktemp("reviews") / "reviews.txt"
    write_reviews(path, 1500)
    return path.read_text(encoding="utf-8").splitlines()


@pytest.fixture(scope="session")
def lexicon_path(reviews, tmp_path_factory):
    """A saved lexicon of `reviews`, which tests must not modify."""
    path = tmp_path_factory.mktemp("words") / "lexicon"
    words.discover(reviews).save(path)
    return path


@pytest.fixture(scope="session")
def lexicon(lexicon_path):
    return words.load(lexicon_path)


@pytest.fixture(scope="session")
def embed_terms():
    """Return a function that puts each term into `count` sentences with varied neighbours."""
    prefixes = "我们在看 他们需要 已经有了 大家喜欢 今天讨论 这是 没有 朋友推荐 昨天买了".split()
    suffixes = "的问题 很重要 已经到了 和其他东西 吗 可以使用 不错 真的很好 也行".split()

    def embed_terms(*terms, count=40):
        rng = random.Random(0)
        return [
            f"{rng.choice(prefixes)}{term}{rng.choice(suffixes)}。" for term in terms for _ in range(count)
        ]

    return embed_terms
