import pickle

import numpy as np
import polars as pl
import pytest

from jinlin import InputError, pubmed, vectors


def test_similar_command_equals_library(run, model_path, space, tmp_path):
    run("vectors", "similar", model_path, "Insulin", "-o", tmp_path / "out.csv")
    table = pl.read_csv(tmp_path / "out.csv")
    assert table.equals(space.similar("insulin"))
    assert table.shape == (15, 3)
    assert table["similarity"][0] == pytest.approx(space.similarity("insulin", table["word"][0]), abs=1e-6)


def test_similar_command_adds_and_subtracts_terms(run, royals_path):
    table = run("vectors", "similar", royals_path, "king", "woman", "--negative", "man").table
    assert table["word"].to_list() == ["queen", "stone"]
    assert run("vectors", "analogy", royals_path, "man", "king", "woman").table.equals(table)
    assert run("vectors", "similarity", royals_path, "king", "man").out == "0.7071\n"


def test_batch_equals_single_queries_and_reports_unknown_row(run, model_path, space, write):
    queries = write("queries.txt", "asthma\n\ninsulim\nasthma insulin\ninsulin\n")
    result = run("vectors", "similar", model_path, "--batch", queries)
    table = result.table
    assert table["query"].unique(maintain_order=True).to_list() == [
        "asthma",
        "insulim",
        "asthma insulin",
        "insulin",
    ]
    for query in ("insulin", "asthma insulin"):
        assert table.filter(query=query)["word"].equals(space.similar(query)["word"])
    assert table.filter(query="insulim").rows() == [("insulim", None, None, None)]
    assert "'insulim' is not in the vocabulary. Did you mean: insulin" in result.err


@pytest.mark.parametrize("queries", [[], ["zzz"]])
def test_batch_without_known_terms_keeps_its_columns(space, queries):
    table = space.similar_many(queries)
    assert table.schema == space.similar_many(["insulin"]).schema
    assert table["query"].to_list() == queries


def test_min_count_filters_before_top(space):
    everything = space.similar("insulin", len(space))
    assert everything.height == len(space) - 1
    expected = everything.filter(pl.col("count") >= 200)
    assert 0 < expected.height < 1000
    assert space.similar("insulin", 5, min_count=200).equals(expected.head(5))
    assert space.similar("insulin", 1000, min_count=200).equals(expected)


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ("insulim", "mean: insulin"),
        ("the", "stop word"),
        ("12", "no letter"),
        ("insulin zzzz", "'zzzz' in 'insulin zzzz' is not in the vocabulary"),
        ("insulin 987", "987"),
        ("not insulin", "'not' in 'not insulin' is a stop word"),
        ("", "not in the vocabulary"),
    ],
)
def test_unknown_part_of_query_is_explained(run, model_path, query, reason):
    assert reason in run("vectors", "similar", model_path, query, code=2).err


def test_unknown_word_is_input_error_and_key_error(space):
    with pytest.raises(KeyError) as raised:
        space["insulim"]
    assert isinstance(raised.value, InputError)
    assert raised.value.suggestions[0] == "insulin"
    assert str(pickle.loads(pickle.dumps(raised.value))).startswith("'insulim' is not in")
    assert "Insulin" in space
    assert "insulim" not in space
    assert 5 not in space


def test_term_of_several_words_is_their_mean(run, model_path, space):
    result = run("vectors", "similar", model_path, "insulin in asthma")
    assert "mean of: insulin, asthma" in result.err
    assert result.table["word"].equals(space.similar(["insulin", "asthma"])["word"])


def test_spaces_find_frequent_hyphenated_spelling():
    space = vectors.train([["covid-19", "beta-blocker"]] * 100 + [["covid_19", "other"]] * 3, epochs=1)
    assert space.resolve_term("covid 19").text == "covid-19"
    assert space.resolve_term("beta blocker").text == "beta-blocker"
    assert space.resolve_term("covid_19").text == "covid_19"


def test_word_inside_phrases_has_vector_and_rare_word_has_none():
    space = vectors.train(["cat, dog, heart failure"] * 100 + ["axolotl"])
    assert space.similar("heart")["word"][0] == "heart_failure"
    with pytest.raises(InputError, match="too rare for a vector: its count is 1"):
        space.similar("Axolotl")


def test_part_without_vector_is_supplied_by_sentences(make_sentences, topics):
    lines = [", ".join(words) for words in make_sentences(topics)]
    lines += [f"{word}, sample 301" for word in topics[0]] + [f"{word}, sample 302" for word in topics[1]]
    space = vectors.train(lines, sample=0, threads=1)
    assert "5 sentences" in str(space.resolve_term("sample 301").note)
    assert space.similar("sample 301")["word"][0] in topics[0]
    assert space.similar("sample 302")["word"][0] in topics[1]


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (lambda space: space.similar("insulin", top=-1), "top"),
        (lambda space: space.similar_many(["insulin"], top=0), "top"),
        (lambda space: space.analogy("insulin", "asthma", "fatigue", top=-1), "top"),
        (lambda space: space.contexts("insulin", top=-1), "top"),
        (lambda space: space.evidence("insulin", top=-1), "top"),
        (lambda space: vectors.project(space, top=-1), "top"),
        (lambda space: vectors.compare(space, space, top=-1), "top"),
        (lambda space: space.similar([]), "empty"),
        (lambda space: space.similar("insulin", negative="insulin"), "cancel"),
        (lambda space: space.similar(np.ones(3)), "32 finite numbers"),
        (lambda space: space.similar(np.full(32, np.nan)), "32 finite numbers"),
        (lambda space: space.similar(None), "neither a term"),
        (lambda space: space[[1]], "must be a string"),
        (lambda space: space.similarity([], "insulin"), "empty"),
        (lambda space: space.find_outlier("insulin"), "three terms"),
    ],
)
def test_invalid_argument_is_refused(space, call, reason):
    with pytest.raises(InputError, match=reason):
        call(space)


def test_evidence_quotes_the_articles_that_it_names(abstracts_path, space):
    texts = {article.pmid: f"{article.title} {article.abstract}" for article in pubmed.read(abstracts_path)}
    table = space.evidence("fatigue", "covid-19")
    assert table.height == 10
    for pmid, sentence in table.select("pmid", "sentence").rows():
        assert sentence in texts[pmid]
        assert "fatigue" in sentence.lower()
        assert "COVID-19" in sentence


def test_search_returns_every_match(abstracts_path, space):
    articles = pubmed.read(abstracts_path)
    expected = {article.pmid for article in articles if "insulin" in article.title.lower()}
    assert expected
    assert set(space.search("insulin[ti]")["id"]) == expected
    assert space.search("insulin", mode="ranked", top=3).height == 3


def test_evaluation_gives_scores_and_coverage(run, royals_path, write):
    rated = write("rated.csv", "a;b;score\nking;man;9,5\nking;woman;4\nking;stone;0\nking;ghost;5\n")
    analogies = write("analogies.txt", ": family\nMan King Woman Queen\nman king woman stone\n")
    table = run("vectors", "evaluate", royals_path, rated, analogies).table
    assert table.select("score", "covered", "items").rows() == [(1, 3, 4), (0.5, 2, 2)]
