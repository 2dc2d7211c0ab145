import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jinlin import InputError, vectors, words
from jinlin.corpus import context_rules, conversion, kernels, sources
from jinlin.corpus.word_mapping import RuleFunctions, WordMapper
from jinlin.io import documents


def prepare_sentences(text, **steps):
    return list(vectors.prepare([text], preparation=vectors.Preparation(**steps)).sentences())


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("COVID-19 and SARS-CoV-2", "covid-19 sars-cov-2"),
        ("IL-1α, IL-1β", "il-1α il-1β"),
        ("CD4+ or CD4- T-cells", "cd4+ cd4- t-cell"),
        ("AIDS, ALS and measles", "aids als measles"),
        ("Sjögren's Viruses were 12.5% (RCTs)", "sjögren virus rct"),
        ("ALL in all children", "all child"),
    ],
)
def test_biomedical_terms_survive(text, tokens):
    assert prepare_sentences(text) == [tokens.split()]


def test_sentence_boundaries_skip_abbreviations():
    assert prepare_sentences("E. coli vs. yeast grew. Mice died (Fig. 2). mRNA fell!") == [
        ["e", "coli", "yeast", "grow"],
        ["mouse", "die", "fig"],
        ["mrna", "fall"],
    ]


@pytest.mark.parametrize(
    ("step", "tokens"),
    [
        ("lowercase", [["Virus", "grow"], ["Fast"]]),
        ("drop_stop_words", [["the", "virus", "grow"], ["fast"]]),
        ("drop_numbers", [["2", "virus", "grow"], ["fast"]]),
        ("lemmatize", [["viruses", "grew"], ["fast"]]),
        ("split_sentences", [["virus", "grow", "fast"]]),
        ("tokenize", [["virus", "grew."], ["fast"]]),
    ],
)
def test_each_step_can_be_switched_off(step, tokens):
    assert prepare_sentences("The 2 Viruses grew. Fast", **{step: False}) == tokens


@given(st.lists(st.text("aB1.的é \t", max_size=20), max_size=8))
def test_tokenized_text_is_split_on_whitespace_and_nothing_else(lines):
    lines = ["a b", *lines]
    corpus = vectors.prepare(lines, tokenized=True)
    assert list(corpus.sentences()) == [line.split() for line in lines if line.split()]


def test_phrases_are_learned_and_survive_a_reload(tmp_path):
    rng = random.Random(0)
    phrases = ["acute kidney injury", "quality of life"] * 20
    filler = [f"word{number}" for number in range(200)]
    space = vectors.train(
        [" ".join([*rng.sample(filler, 5), phrase, *rng.sample(filler, 5)]) for phrase in phrases]
    )
    space.save(tmp_path / "model")
    for each in (space, vectors.load(tmp_path / "model")):
        assert each.corpus.tokenize("Quality of life after acute kidney injuries") == [
            "quality_of_life",
            "acute_kidney_injury",
        ]
        assert each.find_word("quality of life") == "quality_of_life"


def test_chinese_is_segmented_by_a_given_or_discovered_lexicon():
    rng = random.Random(0)
    nouns, adjectives = "朋友 服务 电池 屏幕 米饭 面条".split(), "清晰 耐用 好吃 新鲜 周到".split()
    lines = [f"{rng.choice(nouns)}的{rng.choice(nouns)}很{rng.choice(adjectives)}。" for _ in range(300)]
    for lexicon in (None, words.discover(lines, dictionary=nouns)):
        corpus = vectors.prepare(lines, lexicon=lexicon)
        assert set(nouns) <= set(corpus.vocabulary["word"])
        assert corpus.tokenize("朋友的电池，斑马") == ["朋友", "电池", "斑马"]


def test_pairs_stay_inside_the_window_and_the_sentence():
    corpus = vectors.prepare([["a", "b", "c", "d"], ["e", "a"]], min_count=1)
    names = np.array(corpus.vocabulary["word"])[np.concatenate(list(corpus.pairs(2)))]
    forward = "ab ac bc bd cd ea".split()
    assert sorted(map("".join, names)) == sorted(forward + [pair[::-1] for pair in forward])


def test_a_very_long_line_is_kept_in_full():
    assert vectors.prepare(["alpha beta " * 300_000], tokenized=True).token_count == 600_000


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Type 1 and type 2 diabetes", "type_1 type_2 diabetes"),
        ("Genotype 1 and 3 of hepatitis A or B", "genotype_1 genotype_3 hepatitis_a hepatitis_b"),
        ("troponin I was raised in trisomy 18", "troponin_i raise trisomy_18"),
        ("low vitamin a and complex i", "low vitamin_a complex_i"),
        ("annexin 5, IL 8 and ochratoxin A", "annexin_5 il_8 ochratoxin_a"),
        ("insulin 10 units on day 7, with OR 2 in group 45%", "insulin unit day group"),
        ("Today I gave the group a dose", "today give group dose"),
        ("Results A total of mice", "result total mouse"),
        ("Down's syndrome was still down", "down's_syndrome"),
        ("adult Still's disease", "adult still's_disease"),
        ("the WAS gene was lost", "was gene lose"),
        ("THE DOSE WAS LOW FOR THEM", "dose low"),
        ("Graves' ophthalmopathy in graves", "graves ophthalmopathy grave"),
        ("Met inhibitors met the Wells rule", "met inhibitor meet wells rule"),
        ("as Banks noted in wells", "banks note well"),
        ("Effects of Viruses on Cells", "effect virus cell"),
        ("mixed results developed", "mixed result develop"),
        ("ME/CFS and/or HIV/AIDS in mg/kg", "me/cfs hiv/aids mg kg"),
        ("25(OH)D, NAD(P)H and Lp(a) (low)", "25(oh)d nad(p)h lp(a) low"),
        ("grown in vitro", "grow in_vitro"),
    ],
)
def test_parts_of_a_term_are_kept_and_others_dropped(text, tokens):
    corpus = vectors.prepare([text])
    assert list(corpus.sentences()) == [tokens.split()]
    assert corpus.tokenize(text) == tokens.split()


def test_designators_stay_separate_without_phrases():
    assert prepare_sentences("hepatitis A in vitro, 3 times", phrases=False) == [
        ["hepatitis", "a", "in", "vitro", "time"]
    ]


def test_version_1_rules_ignore_context():
    assert prepare_sentences("Type 2 ME/CFS, mixed Wells score", version=1) == [
        ["type", "me", "cfs", "mixe", "well", "score"]
    ]


@given(
    st.lists(
        st.sampled_from("type Type 1 21 A I a and of in vitro Down syndrome WAS mg Wells score ,".split()),
        max_size=12,
    )
)
def test_compiled_rules_equal_the_interpreted_ones(tokens):
    token_ids = {token: index for index, token in enumerate(dict.fromkeys(tokens))}
    stream = np.array([*map(token_ids.get, tokens), -2], np.int32)
    mapper = WordMapper(vectors.Preparation(), token_ids)
    mapper.analyze_new_tokens()
    results = [
        mapper.map_tokens(stream, RuleFunctions(module.assign_roles, module.match_terms))
        for module in (context_rules, kernels)
    ]
    assert np.array_equal(*results)


def embed_in_filler(phrases):
    rng = random.Random(0)
    filler = [f"word{number}" for number in range(200)]
    return [" ".join([*rng.sample(filler, 5), phrase, *rng.sample(filler, 5)]) for phrase in phrases]


def test_words_are_named_by_their_most_frequent_spelling():
    phrases = (
        ["randomized controlled trials"] * 20 + ["randomized controlled trial"] * 5 + ["hospitalized"] * 9
    )
    tokenizer = vectors.prepare(embed_in_filler(phrases)).create_tokenizer()
    assert [word for word in tokenizer.vocabulary.words if "word" not in word] == [
        "randomized_controlled_trials",
        "hospitalized",
    ]
    assert tokenizer.find_word("Randomized controlled trial") == "randomized_controlled_trials"
    assert tokenizer.tokenize("hospitalize") == ["hospitalized"]


def test_a_query_is_never_matched_by_dropping_part_of_it():
    tokenizer = vectors.prepare(["fatigue cough"] * 3).create_tokenizer()
    assert tokenizer.find_word("no fatigue") is None
    assert tokenizer.find_dropped_tokens("no fatigue, 12") == ["no", "12"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_users_terms_and_stop_words_are_applied(run, write, encoding):
    text = write(
        "text.txt",
        "Patients lost the sense of self. Sense-of-self and hearing aids, all rights reserved. Tears\n",
    )
    terms = write("terms.txt", "# mine\r\nsense of self\r\n\r\ntears \r\n", encoding)
    stop_words = write("stop.txt", "patient\r\nall rights reserved\r\n", encoding)
    result = run("vectors", "prepare", text, "--terms", terms, "--stop-words", stop_words)
    assert result.out.splitlines() == ["lose sense_of_self", "sense_of_self hearing aid", "tears"]
    assert "get no vector: tears" in result.err


def test_a_table_of_several_columns_is_not_a_word_list(write):
    with pytest.raises(InputError, match="Keep one column"):
        vectors.prepare(["text"], terms=write("terms.csv", "word,count\nfever,3\ncough,2\n"))


def test_terms_apply_to_tokenized_and_chinese_text():
    corpus = vectors.prepare([["New", "York", "is", "big"]], terms=["new york"], stop_words=["is"])
    assert list(corpus.sentences()) == [["new_york", "big"]]
    lines = [
        f"{subject}的{part}很好用" for subject in ("手机", "电脑", "相机") for part in ("固态电池", "屏幕")
    ] * 20
    assert vectors.prepare(lines, terms=["态电"]).vocabulary.filter(word="态电")["count"].item() == 60


def test_an_earlier_tokenizer_keeps_its_phrases_and_spellings():
    earlier = vectors.prepare(
        embed_in_filler(["blood vessels"] * 20 + ["hospitalized"] * 9)
    ).create_tokenizer()
    corpus = vectors.prepare(["We hospitalize one blood vessel"], tokenizer=earlier)
    assert list(corpus.sentences()) == [["hospitalized", "one", "blood_vessels"]]


def test_years_select_records(run, write):
    table = write("a.csv", "title,abstract,year\nOld,alpha,2019\nNew,beta,2021\nUndated,gamma,\n")
    assert run("vectors", "prepare", table, "--years", "2020:").out.split() == ["new", "beta"]
    assert "--years" in run("vectors", "prepare", table, "--years", "1990:1991", code=2).err
    assert (
        "plain text" in run("vectors", "prepare", write("a.txt", "alpha\n"), "--years", "2020:", code=2).err
    )


@pytest.mark.parametrize(
    "arguments",
    [
        {"field": "text"},
        {"encoding": "gbk"},
        {"years": "2020:2021"},
        {"tokenized": True, "preparation": vectors.Preparation(lemmatize=False)},
        {"min_count": 0},
        {"threads": 0},
    ],
    ids=lambda arguments: next(iter(arguments)),
)
def test_an_argument_that_cannot_apply_is_refused(arguments):
    with pytest.raises(InputError) as caught:
        vectors.prepare(["some text"], **arguments)
    assert caught.value.parameter in arguments


def test_a_mistyped_path_in_a_list_is_not_text(write):
    with pytest.raises(InputError, match=r"typo\.txt does not exist"):
        vectors.prepare(["typo.txt", str(write("real.jsonl", '{"abstract": "text"}\n'))])


@pytest.fixture
def sharded_lines(monkeypatch):
    """Text that spans many blocks and shards, with names and designators that the phrase sample lacks."""
    monkeypatch.setattr(sources, "BLOCK_BYTES", 2000)
    monkeypatch.setattr(conversion, "MAX_SAMPLE_TOKENS", 3000)
    monkeypatch.setattr(conversion, "THREAD_SHARD_BYTES", 2000)
    monkeypatch.setattr(conversion, "CLUSTER_SHARD_BYTES", 9000)
    monkeypatch.setattr(documents, "BLOCK_BYTES", 2000)
    return embed_in_filler([f"heart failure, type {number} in Name{number}s" for number in range(400)])


def assert_equal_corpora(left, right):
    assert left.vocabulary.equals(right.vocabulary)
    assert np.array_equal(left.tokens, right.tokens)
    assert np.array_equal(left.record_token_offsets, right.record_token_offsets)


def test_result_does_not_depend_on_the_thread_count(sharded_lines):
    serial = vectors.prepare(sharded_lines, min_count=1, threads=1)
    assert [words[5:8] for words in serial.sentences()] == [
        ["heart_failure", f"type_{number}", f"name{number}s"] for number in range(400)
    ]
    assert_equal_corpora(vectors.prepare(sharded_lines, min_count=1, threads=4), serial)


def test_result_on_a_cluster_equals_the_local_one(sharded_lines, cluster):
    remote = vectors.prepare(sharded_lines, min_count=1, scheduler=cluster.scheduler_address)
    assert_equal_corpora(remote, vectors.prepare(sharded_lines, min_count=1))
    chinese = ["手机的电池很耐用。电脑的屏幕很清晰。"] * 100
    remote = vectors.prepare(chinese, scheduler=cluster.scheduler_address)
    assert_equal_corpora(remote, vectors.prepare(chinese))
