import pytest
from scipy.stats import false_discovery_control, power_divergence

from jinlin import InputError, words


@pytest.fixture(scope="module")
def texts(reviews, embed_terms):
    old = reviews[:700] + embed_terms("鼹鼠魔盒", count=30) + embed_terms("鳕鱼罐头", count=2)
    return old, reviews[700:1400] + embed_terms("栖霞茶舍", "鳕鱼罐头", count=60)


@pytest.fixture(scope="module")
def lexicons(texts):
    return list(map(words.discover, texts))


def test_command_lists_new_risen_and_gone_words(run, texts, write):
    paths = [write(name, "\n".join(text)) for name, text in zip(("old.txt", "new.txt"), texts, strict=True)]
    changes = dict(run("words", "compare", *paths).table.select("word", "change").rows())
    assert [changes[word] for word in ("栖霞茶舍", "鳕鱼罐头", "鼹鼠魔盒")] == ["new", "rose", "gone"]
    assert len(changes) < 25


def test_significance_equals_scipy(lexicons):
    table = words.compare(*lexicons, max_q=1)
    row = table.filter(word="鳕鱼罐头").row(0, named=True)
    sizes = [lexicon.metadata.deduplicated_characters for lexicon in lexicons]
    observed = [row["old_count"], row["new_count"]]
    test = power_divergence(observed, [sum(observed) * size / sum(sizes) for size in sizes], lambda_=0)
    assert (row["log_likelihood"], row["p_value"]) == pytest.approx((test.statistic, test.pvalue), rel=1e-3)
    assert table["q_value"].to_list() == pytest.approx(false_discovery_control(table["p_value"]))


def test_equal_corpora_have_no_changes(lexicons):
    assert words.compare(lexicons[0], lexicons[0]).is_empty()


def test_field_is_refused_for_lexicons(lexicons):
    with pytest.raises(InputError, match="field="):
        words.compare(*lexicons, field="text")
