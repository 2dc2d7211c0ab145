import json
import math
import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import jieba
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jinlin import InputError, words

COUNTS = {"研究": 900, "研究生": 200, "生命": 500, "命": 40, "起源": 100, "固态": 80, "电池": 90, "的": 5000}


@pytest.fixture
def tokenizer():
    return words.Lexicon.from_dictionary(COUNTS)


@given(st.text("研究生命起源的", max_size=12))
def test_dictionary_cut_equals_jieba_without_hmm(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "counts.txt"
    path.write_text("".join(f"{word} {count}\n" for word, count in COUNTS.items()), encoding="utf-8")
    reference = jieba.Tokenizer(path)
    reference.tmp_dir = path.parent
    assert words.Lexicon.from_dictionary(path).cut(text) == reference.lcut(text, HMM=False)


def test_plain_word_list_keeps_its_words_whole():
    assert words.Lexicon.from_dictionary(["固态", "固态电池", "5G基站"]).cut("固态电池和5g基站") == [
        "固态电池",
        "和",
        "5g基站",
    ]


def test_edits_change_cut_and_list_and_are_saved(tokenizer, tmp_path):
    for word in ("固态电池", "A/B测试", "务态"):
        tokenizer.add_word(word)
    tokenizer.remove_word("生命")
    assert tokenizer.cut("务态") == ["务态"]
    tokenizer.remove_word("务态")
    tokenizer.save(tmp_path / "lexicon")
    for lexicon in (tokenizer, words.load(tmp_path / "lexicon"), pickle.loads(pickle.dumps(tokenizer))):
        assert lexicon.cut("固态电池的生命A/B测试务态") == [
            "固态电池",
            "的",
            "生",
            "命",
            "A/B测试",
            "务",
            "态",
        ]
        assert [word in lexicon for word in ("固态电池", "a/b测试", "生命", "务态")] == [
            True,
            True,
            False,
            False,
        ]
    tokenizer.add_word("生命")
    assert tokenizer.cut("生命") == ["生命"]


@pytest.mark.parametrize("word", ["朋友", "5G基站"])
def test_learnt_word_can_be_removed(lexicon_path, word):
    lexicon = words.load(lexicon_path)
    assert word in lexicon.cut(f"我们的{word}")
    lexicon.remove_word(word)
    assert word not in lexicon.cut(f"我们的{word}")
    assert "removed" in lexicon.why(word).verdict


@pytest.mark.parametrize(
    "call",
    [
        lambda lexicon: lexicon.add_word(" "),
        lambda lexicon: lexicon.cut(None),
        lambda lexicon: lexicon.tokenize("的", "full"),
    ],
)
def test_invalid_argument_is_refused(tokenizer, call):
    with pytest.raises(InputError):
        call(tokenizer)


def test_search_mode_gives_subwords_and_characters(tokenizer):
    tokenizer.add_word("固态电池")
    expected = "固 固态 态 电 电池 池 固态电池 iPhone 15 iPhone15"
    assert tokenizer.cut_for_search("固态电池， iPhone15！") == expected.split()


@given(st.text(st.sampled_from("我们的朋友杨枝甘露5G基站 \n\r.a…\u0301"), max_size=40))
def test_search_offsets_locate_terms_and_cover_default_tokens(lexicon, text):
    tokens = lexicon.tokenize(text, mode="search")
    assert [text[token.start : token.end] for token in tokens] == lexicon.cut_for_search(text)
    assert {token for token in lexicon.tokenize(text) if token.text[0].isalnum()} <= set(tokens)


@pytest.mark.parametrize("mode", ["default", "search"])
def test_cut_command_writes_one_line_per_record(run, lexicon, lexicon_path, write, mode):
    records = ["我们的\n朋友", "", "杨枝甘露\r\n很好"]
    path = write("records.jsonl", "".join(json.dumps({"text": record}) + "\n" for record in records))
    segment = lexicon.cut if mode == "default" else lexicon.cut_for_search
    lines = run("words", "cut", lexicon_path, path, "--field", "text", "--mode", mode).out.split("\n")[:-1]
    assert [line.split() for line in lines] == [[*filter(str.strip, segment(record))] for record in records]


def test_cut_command_keeps_first_row_of_headerless_csv(run, lexicon_path, reviews, write):
    assert run("words", "cut", lexicon_path, write("rows.csv", "\n".join(reviews[:5]))).out.count("\n") == 5


def test_keywords_rank_by_tf_idf(tokenizer):
    keywords = tokenizer.extract_keywords("我们研究固态的起源，研究起源 2024", with_weights=True)
    frequencies = {"起源": 2 / 5, "固态": 1 / 5, "研究": 2 / 5}
    weights = [tf * math.log(sum(COUNTS.values()) / COUNTS[word] + 1) for word, tf in frequencies.items()]
    assert keywords == list(zip(frequencies, map(pytest.approx, weights), strict=True))
    assert tokenizer.extract_keywords("研究固态", top=1) == ["固态"]


def test_keywords_command_ranks_files_or_lines(run, tokenizer, write, tmp_path):
    tokenizer.save(tmp_path / "lexicon")
    arguments = (
        "words",
        "keywords",
        tmp_path / "lexicon",
        write("a.txt", "研究起源起源\n\n研究电池"),
        "--top",
        1,
    )
    assert run(*arguments).table["word"].to_list() == ["起源"]
    assert run(*arguments, "--per", "line").table.select("line", "word").rows() == [(1, "起源"), (3, "电池")]


def test_concurrent_edits_and_cuts_lose_no_word(tokenizer):
    def add_and_cut(word):
        tokenizer.add_word(word)
        return tokenizer.cut(f"{word}的起源")

    new_words = [chr(0x5000 + number) * 3 for number in range(60)]
    with ThreadPoolExecutor(6) as executor:
        assert list(executor.map(add_and_cut, new_words)) == [[word, "的", "起源"] for word in new_words]
    assert len(tokenizer) == len(COUNTS) + len(new_words)


def test_lexicon_works_in_multiprocessing(lexicon, reviews):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map(lexicon.cut, reviews[:20]) == list(map(lexicon.cut, reviews[:20]))


def test_lexicon_works_in_pickled_scikit_learn_pipeline(tokenizer):
    from sklearn.base import clone
    from sklearn.feature_extraction.text import CountVectorizer

    vectorizer = clone(CountVectorizer(tokenizer=tokenizer.cut, token_pattern=None)).fit(["研究生命的起源"])
    assert pickle.loads(pickle.dumps(vectorizer)).transform(["生命的生命"]).toarray().tolist() == [
        [2, 1, 0, 0]
    ]


def test_lexicon_works_in_spacy(tokenizer):
    spacy = pytest.importorskip("spacy")
    nlp = spacy.blank("zh")
    nlp.tokenizer = words.SpacyTokenizer(tokenizer, nlp.vocab)
    text = " 研究生命 的  起源\n"
    document = pickle.loads(pickle.dumps(nlp))(text)
    assert document.text == text
    assert [token.text for token in document if not token.is_space] == ["研究", "生命", "的", "起源"]
