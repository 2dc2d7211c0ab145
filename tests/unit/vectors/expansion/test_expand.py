from collections import Counter

import numpy as np
import pytest

from jinlin import InputError, vectors
from jinlin.vectors.expansion import ngrams
from jinlin.vectors.expansion.expander import get_expander


def index_by_word(table):
    return {row["word"]: row for row in table.iter_rows(named=True)}


def test_candidates_have_real_spellings_sources_and_exact_counts(literature_space, scan_pmids):
    rows = index_by_word(literature_space.expand("Dyspnea"))
    assert "spelling" in rows["dyspnoea"]["source"]
    assert rows["shortness of breath"]["source"] == "vectors"
    assert "keyword" in rows["air-hunger"]["source"]
    assert rows["SOB"]["long_form"] == "shortness of breath"
    for word in ("dyspnoea", "shortness of breath", "air-hunger", "SOB"):
        assert rows[word]["record_count"] == rows[word]["new_record_count"] == len(scan_pmids(word))
    heading = rows["Dyspnea[mh]"]
    assert (heading["record_count"], heading["new_record_count"]) == (100, 100 - len(scan_pmids("dyspnea")))
    assert "Humans[mh]" not in rows


def test_synonyms_outrank_context_words(literature_space):
    words = literature_space.expand("renal failure", 2, sources="vectors")["word"]
    assert set(words) == {"kidney failure", "Bright's disease"}


@pytest.mark.parametrize(
    ("term", "source", "expected"),
    [
        ("SOB", "abbreviation", ["shortness of breath"]),
        ("shortness of breath", "abbreviation", ["SOB"]),
        ("dyspnoea", "spelling", ["dyspnea"]),
        ("gallstone", "spelling", ["gall stones"]),
        ("gall stone", "spelling", ["gallstone"]),
        ("kidney failure", "mesh", ["Renal Insufficiency[mh]"]),
    ],
)
def test_each_source_works_alone(literature_space, term, source, expected):
    words = literature_space.expand(term, sources=[source])["word"]
    assert [word.replace("gallstones", "gallstone") for word in words] == expected


def test_new_records_are_counted_against_all_terms_unless_independent(literature_space, scan_pmids):
    def count_new_records(**options):
        table = literature_space.expand(["dyspnea", "shortness of breath"], **options)
        return index_by_word(table.filter(query="dyspnea"))["SOB"]["new_record_count"]

    assert count_new_records() == len(scan_pmids("SOB") - scan_pmids("shortness of breath"))
    assert count_new_records(independent=True) == len(scan_pmids("SOB"))


def test_candidates_never_contain_the_seed(literature_space):
    assert not any("failure" in word for word in literature_space.expand("failure", 50)["word"])


def test_phrase_that_no_record_has_is_expanded_from_its_words(literature_space):
    assert "kidney failure" in literature_space.expand("kidney disease", 5)["word"]


def test_batch_reports_an_unknown_term_and_answers_the_rest(run, write, literature_model):
    outcome = run(
        "vectors", "expand", literature_model, "--batch", write("a.txt", "dyspneea\n\nfracture\n"), "--top", 3
    )
    assert "Did you mean: dyspnea?" in outcome.err
    assert outcome.table.columns[:5] == ["query", "word", "similarity", "record_count", "new_record_count"]
    assert outcome.table["query"].to_list() == ["fracture"] * 3


@pytest.mark.parametrize(
    ("terms", "options", "reason"),
    [
        ("zzyzx", {}, "in no record"),
        ("dysp*", {}, "wildcard"),
        ("dyspnea OR SOB", {}, "not a term"),
        ("the", {}, "stop word"),
        ("?", {}, "no letter"),
        ([], {}, "No term"),
        ("dyspnea", {"top": 0}, "top="),
        ("dyspnea", {"sources": ["emtree"]}, "sources="),
    ],
)
def test_invalid_arguments_are_refused(literature_space, terms, options, reason):
    with pytest.raises(InputError, match=reason):
        literature_space.expand(terms, **options)


def test_ngram_counts_equal_a_plain_count(literature_space):
    expander = get_expander(literature_space)
    stream = [
        name
        for lemma in expander.lemmas.form_lemmas[expander.index.stream]
        if (name := expander.lemmas.names[lemma]) != "'s"
    ]
    expected = Counter(
        " ".join(stream[start : start + length])
        for length in range(1, 7)
        for start in range(len(stream) - length)
    )
    table = expander.ranker.ngrams
    names = map(expander.lemmas.format_key, table.get_keys(np.arange(len(table))))
    counts = dict(zip(names, table.counts.tolist(), strict=True))
    assert {"shortness of breath", "bright disease", "oxygen"} <= set(counts)
    assert counts == {name: expected[name] for name in counts}


def test_sampled_corpus_gives_the_same_synonyms_and_complete_counts(
    literature_model, monkeypatch, scan_pmids
):
    monkeypatch.setattr(ngrams, "MAX_SAMPLE_TOKENS", 8000)
    monkeypatch.setattr(ngrams, "_SAMPLE_BLOCK_TOKENS", 500)
    rows = index_by_word(vectors.load(literature_model).expand("renal failure"))
    assert rows["kidney failure"]["record_count"] == len(scan_pmids("kidney failure"))


def test_chinese_candidates_are_whole_words():
    lines = [f"患者 {name} 伴有 咳嗽" for name in ("发烧", "发热")] + ["门店 销售 手机 电脑"]
    space = vectors.train([line.split() for line in lines * 30], dim=8, threads=1)
    words = space.expand("发烧")["word"].to_list()
    assert "发热" in words
    assert set(words) <= set(space)


def test_corpus_with_no_repeated_word_gives_an_empty_table():
    text = " ".join(f"word{number}" for number in range(300))
    assert vectors.train([text], min_count=1, dim=4, threads=1).expand("word7").is_empty()


@pytest.mark.parametrize(
    "sentence",
    [
        "Some had loss of smell (anosmia) for weeks.",
        "Many report anosmia (loss of smell) too.",
        "Loss of smell, also known as anosmia is common.",
        'We saw anosmia, often called "loss of smell", in adults.',
    ],
)
def test_apposition_names_a_synonym(sentence):
    lines = ["Some had loss of smell, headache, and cough.", "Rates of fever and anosmia rose."]
    space = vectors.train(
        [sentence, "The cause of fever (loss of smell) varied.", *lines * 20], dim=4, threads=1
    )
    assert space.expand("loss of smell", sources="apposition")["word"].to_list() == ["anosmia"]


def test_resampled_model_adds_stability(literature_model):
    space = vectors.train(
        literature_model.with_name("records.jsonl"), dim=16, epochs=10, bootstrap=3, threads=1
    )
    row = index_by_word(space.expand("dyspnea"))["dyspnoea"]
    assert row["stability"] == 1
    assert row["mean"] > row["spread"] > 0


def test_seed_is_not_its_own_candidate(literature_space):
    assert "Dyspnea[mh]" not in literature_space.expand("dyspnea[mh]")["word"]
    lines = [
        "We saw a Hairy Woodpecker nest.",
        "We saw a Hairy Woodpecker feed.",
        "Two Hairy Woodpeckers nest in pine.",
    ]
    words = vectors.train(lines * 20, dim=4, threads=1).expand("hairy woodpecker", 30)["word"]
    assert "nest" in words
    assert not {"Hairy Woodpecker", "Hairy Woodpeckers"} & set(words)
