import re
from fnmatch import fnmatchcase

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.metrics import compute_ndcg
from jinlin import InputError, pubmed, vectors
from jinlin.corpus.search import Searcher
from jinlin.corpus.search.ranking import BM25_B, BM25_K1, TITLE_WEIGHT, select_top
from jinlin.pubmed import Article, Section


def create_article(pmid, title, *sections, **fields):
    return Article(pmid, title, [Section(None, text) for text in sections], **fields)


def create_searcher(source, **options):
    corpus = vectors.prepare(source, min_count=1, **options)
    return Searcher(
        corpus, np.random.default_rng(0).standard_normal((corpus.vocabulary_size, 64), np.float32)
    )


ARTICLES = [
    create_article(
        "1",
        "Muscle pain after infection",
        "Anosmia was rare. Muscle pain is an ache of a muscle.",
        year=2020,
        mesh_headings=("Myalgia", "Pain, Chronic"),
        doi="10.1/A(b)",
    ),
    create_article(
        "2",
        "Joint pain",
        "Muscle weakness, pain and hyposmia.",
        "Vitamin C is a drug.",
        year=2021,
        mesh_headings=("Myalgia",),
        keywords=("long COVID",),
    ),
    create_article(
        "3", "Vitamin A in Sjögren's disease", "Post-muscle-pain TNF-α and 25(OH)D fell (n = 4).", year=2023
    ),
    create_article(None, "Hypocalcemia in ALL", "All children had CD4+ cells and hearing aids.", id="X-9"),
    create_article(None, "AIDS", "One child had CD4- cells. Muscle pains were all mild."),
]


@pytest.fixture(scope="module")
def searcher():
    return create_searcher(ARTICLES)


def search_ids(searcher, query, **options):
    return [hit.id for hit in searcher.search(query, **options).hits]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('"muscle pain"', "1 3"),
        ("“muscle pain*”", "#5 1 3"),
        ("muscle pain", "1 2 3"),
        ("muscle pain[ti]", "1"),
        ("pain[Abstract] NOT infection", "2 3"),
        ("anosmia OR hyposmia", "1 2"),
        ("anosmia or hyposmia", "1 2"),
        ("anosmia OR hyposmia AND joint", "2"),
        ("anosmia OR(hyposmia AND joint)", "1 2"),
        ("(joint OR anosmia)[ti]", "2"),
        ("NOT muscle", "X-9"),
        ("muscle AND NOT pain", "#5"),
        ("vitamin A", "3"),
        ("sjogren tnf-alpha 25(OH)D", "3"),
        ("hypo*mia", "2 X-9"),
        ("myalgia", ""),
        ("myalgia[MeSH Terms]", "1 2"),
        ('"pain, chronic"[mh] OR "long covid"[ot]', "1 2"),
        ("pain[mh]", ""),
        ("pain*[mh]", "1"),
        ("2021:2023[dp]", "2 3"),
        ("2[pmid] OR x-9[id] OR 10.1/a(b)[doi] OR #5[id]", "#5 1 2 X-9"),
        ('"infection anosmia"', ""),
        ('pain AND ("2021/01/01"[dp] : "3000"[dp])', "2 3"),
        ("10.1/a(b)", "1"),
        ("X-9", "X-9"),
    ],
)
def test_boolean_query_matches_exactly(searcher, query, expected):
    assert sorted(search_ids(searcher, query)) == expected.split()


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ('pain "muscle', "character 6"),
        ("(pain OR ache", "character 1"),
        ("pain)", "character 5"),
        ("pain OR", "OR at character 6"),
        ("pain[au]", r"\[au\] cannot be searched"),
        ("*osmia", "starts with a wildcard"),
        ("last year[dp]", "not a year"),
        ("?!", "no word"),
        ("pain -muscle", "Write NOT"),
        ("2021/06/01:2022/12/31[dp]", "not a year"),
        ("(" * 500 + "a" + ")" * 500, "nests more than"),
        ('"' + "pain " * 64 + '"', "limit is 63"),
    ],
    ids=lambda value: value[:20],
)
def test_invalid_query_is_refused_with_its_cause(searcher, query, message):
    with pytest.raises(InputError, match=message):
        searcher.search(query)


WORDS = ["cat", "cats", "dog", "the", "x2", "猫"]
SEPARATORS = [" ", " ", "-", ", ", ". ", "/", " (", "\u00a0"]
written_words = st.tuples(
    st.sampled_from(WORDS), st.sampled_from([str.lower, str.title, str.upper]), st.sampled_from(SEPARATORS)
)
lines = st.lists(written_words, max_size=7).map(
    lambda items: "".join(case(word) + gap for word, case, gap in items)
)
phrases = st.tuples(
    st.lists(st.sampled_from([*WORDS, "ca*", "c*s", "bird"]), min_size=1, max_size=3),
    st.sampled_from(["ti", "ab", "tiab"]),
)
queries = st.recursive(
    phrases, lambda nodes: st.tuples(nodes, st.sampled_from(["AND", "OR", "NOT"]), nodes), max_leaves=5
)


def format_query(node, is_left=True):
    if len(node) == 2:
        return f'"{" ".join(node[0])}"[{node[1]}]'
    text = f"{format_query(node[0])} {node[1]} {format_query(node[2], is_left=False)}"
    return text if is_left else f"({text})"


def scan_article(article, node):
    if len(node) == 3:
        left, right = scan_article(article, node[0]), scan_article(article, node[2])
        return {"AND": left and right, "OR": left or right, "NOT": left and not right}[node[1]]
    patterns, field = node
    texts = [article.title] * (field != "ab") + [section.text for section in article.sections] * (
        field != "ti"
    )
    return any(
        all(map(fnmatchcase, words[start:], patterns))
        for words in (re.findall(r"\w+", text.lower()) for text in texts)
        for start in range(len(words) - len(patterns) + 1)
    )


@settings(max_examples=60)
@given(
    st.lists(st.lists(lines, min_size=1, max_size=3), max_size=8), st.lists(queries, min_size=1, max_size=6)
)
def test_boolean_search_equals_a_plain_scan(records, trees):
    articles = [create_article(str(number), *texts) for number, texts in enumerate([["mouse"], *records], 1)]
    index = vectors.prepare(articles, tokenized=True).index
    for tree in trees:
        assert index.match(format_query(tree)).tolist() == [
            row for row, article in enumerate(articles) if scan_article(article, tree)
        ]


def test_index_spans_many_blocks_and_batches():
    count = 45_000
    texts = [f"item{number % 1000} filler text here group{number % 7} end" for number in range(count)]
    searcher = create_searcher(texts, tokenized=True)
    assert searcher.index.records.block_count > 1
    expected = [number + 1 for number in range(count) if (number % 1000, number % 7) == (5, 3)]
    hits = searcher.search('item5 "group3 end"').hits
    assert [int(hit.id) for hit in hits] == expected
    assert len({hit.score for hit in hits}) == 1
    assert searcher.index.match('"filler text"').tolist() == list(range(count))
    assert searcher.get_article(count).abstract == texts[-1]


def test_boolean_scores_equal_plain_bm25():
    articles = [
        create_article("1", "cat", "cat dog dog"),
        create_article("2", "dog", "cat"),
        create_article("3", "eel", "eel"),
    ]
    lengths = np.array([2 * TITLE_WEIGHT + 4, 2 * TITLE_WEIGHT + 2, 2 * TITLE_WEIGHT + 2])  # With line ends.
    counts = np.array([TITLE_WEIGHT + 1, 1, 0])
    expected = (
        np.log(4 / 2.5)
        * counts
        * (BM25_K1 + 1)
        / (counts + BM25_K1 * (1 - BM25_B + BM25_B * lengths / lengths.mean()))
    )
    assert [hit.score for hit in create_searcher(articles).search("cat").hits] == pytest.approx(
        expected[:2], abs=1e-4
    )


@given(st.lists(st.integers(0, 5), max_size=200), st.integers(1, 20))
def test_top_selection_equals_a_stable_sort(values, count):
    expected = sorted((row for row, value in enumerate(values) if value), key=lambda row: -values[row])[
        :count
    ]
    assert select_top(np.array(values, np.float32), count).tolist() == expected


@pytest.mark.parametrize(
    ("query", "note"),
    [
        ("Myalgia/etiology[mh]", "without its qualifier"),
        ("77[pmid]", "77[id]"),
        ("do not treat", "operator NOT"),
    ],
)
def test_surprising_reading_of_a_query_is_noted(searcher, query, note):
    assert note in str(searcher.search(query).notes[-1])


def test_correction_is_offered_and_never_substituted(searcher):
    result = searcher.search("hypokalemia")
    assert (result.total, result.hits, result.suggestion) == (0, [], "hypocalcemia")
    assert "hypokalemia" in str(result.notes[0])


@pytest.mark.parametrize("mode", ["boolean", "ranked"])
def test_pages_concatenate_to_the_whole_result(searcher, mode):
    whole = search_ids(searcher, "muscle", mode=mode)
    assert len(whole) >= 4
    assert [
        each
        for offset in (0, 2, 4)
        for each in search_ids(searcher, "muscle", mode=mode, top=2, offset=offset)
    ] == whole


def test_ranked_search_uses_stems_designators_and_acronyms(searcher):
    assert search_ids(searcher, "infections", mode="ranked")[0] == "1"
    assert search_ids(searcher, "what about vitamin A", mode="ranked")[0] == "3"
    assert search_ids(searcher, "treating ALL", mode="ranked")[0] == "X-9"
    assert search_ids(searcher, "hypocalcemic", mode="ranked")[0] == "X-9"
    assert search_ids(searcher, "zebra", mode="ranked") == []
    assert "plain text" in str(searcher.search("pain NOT joint", mode="ranked").notes[-1])


def test_like_ranks_other_records_and_respects_a_boolean_query(searcher):
    assert search_ids(searcher, "", like="X-9")[0] == "#5"
    assert sorted(search_ids(searcher, "pain", like=[1])) == ["2", "3"]
    with pytest.raises(InputError, match="No record has the id '77'"):
        searcher.search(like=["1", "77"])


def test_article_is_fetched_whole_by_any_id(searcher):
    assert [searcher.get_article(each) for each in ("10.1/a(B)", 2, "3", "X-9", "#5")] == ARTICLES


def test_spans_cover_what_the_query_asks_for(searcher):
    text = "Muscle-pain, not joint pains"
    assert [text[slice(*span)] for span in searcher.find_spans(text, '"muscle pain" NOT joint')] == [
        "Muscle-pain"
    ]
    assert [text[slice(*span)] for span in searcher.find_spans(text, "the pain", "ranked")] == [
        "pain",
        "pains",
    ]


def test_headings_and_spellings_are_counted(searcher):
    assert searcher.index.count_headings(searcher.index.match("pain")) == [
        ("Myalgia", 2),
        ("Pain, Chronic", 1),
    ]
    assert dict(searcher.index.find_spellings("muscle pain")) == {
        "Muscle pain": 2,
        "muscle-pain": 1,
        "Muscle pains": 1,
    }


@pytest.mark.parametrize(
    ("terms", "expected"),
    [
        (["sjögren disease"], ["Vitamin A in Sjögren's disease"]),
        (["child", "cd4+"], ["All children had CD4+ cells and hearing aids."]),
        (["cd4-"], ["One child had CD4- cells."]),
        (["all"], ["Hypocalcemia in ALL"]),
        (["AIDS"], ["AIDS"]),
        (["25(oh)d"], ["Post-muscle-pain TNF-α and 25(OH)D fell (n = 4)."]),
        (["weakness pain"], []),
        (["anosmia", "ache"], []),
    ],
)
def test_evidence_finds_any_term_in_any_inflection(searcher, terms, expected):
    assert [sentence.text for sentence in searcher.find_evidence(terms).sentences] == expected


def test_evidence_is_counted_and_takes_each_record_in_turn(searcher):
    evidence = searcher.find_evidence("muscle_pain", top=3)
    assert (evidence.record_count, evidence.sentence_count) == (3, 4)
    assert sorted(sentence.id for sentence in evidence.sentences) == ["#5", "1", "3"]
    assert evidence.sentences[0][1:3] == ("Muscle pain is an ache of a muscle.", [(0, 11)])


def test_evidence_includes_words_inside_learned_phrases():
    searcher = create_searcher(
        [f"word{number} myalgic encephalomyelitis item{number}" for number in range(30)]
    )
    assert searcher.find_evidence("encephalomyelitis").record_count == 30


def test_chinese_lines_are_searched_by_substring():
    searcher = create_searcher(["手机很好。固态电池耐用！", "电脑的池塘", "iPhone电池"], tokenized=True)
    assert sorted(search_ids(searcher, "电池")) == ["1", "3"]
    assert search_ids(searcher, "耐用的电池", mode="ranked")[:2] == ["1", "3"]
    assert [each.text for each in searcher.find_evidence("固态电池").sentences] == ["固态电池耐用！"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("search") / "model"
    filler = [
        create_article(str(100 + number), f"Topic {number}", "alpha beta gamma delta") for number in range(40)
    ]
    vectors.train([*ARTICLES, *filler], epochs=1, dim=8).save(path)
    return path


def test_search_command_writes_tables_and_ris(run, model, write, tmp_path):
    result = run("vectors", "search", model, "--batch", write("q.txt", "anosmia\n\nhypokalemia\ngamma\n"))
    assert result.table.columns[:5] == ["query", "id", "score", "title", "year"]
    assert dict(result.table["query"].value_counts().rows()) == {"anosmia": 1, "gamma": 40}
    assert "Did you mean: hypocalcemia" in result.err
    run("vectors", "search", model, "myalgia[mh]", "-o", tmp_path / "hits.ris")
    assert sorted(article.pmid for article in pubmed.read(tmp_path / "hits.ris")) == ["1", "2"]
    assert run("vectors", "search", model, "--like", "100", "--like", "101", "--top", 3).table.height == 3
    assert "needs a query" in run("vectors", "search", model, code=2).err


def test_evidence_command_reports_the_totals(run, model):
    result = run("vectors", "evidence", model, "muscle pain", "--top", 1)
    assert "4 sentences in 3 records" in result.err
    assert result.table.select("pmid", "record_count").rows() == [(1, 3)]


def test_ranked_search_beats_bm25_on_nfcorpus(shared_data):
    directory = shared_data / "pubmed" / "nfcorpus"
    model = vectors.train(directory / "corpus.jsonl.gz", epochs=5, threads=1)
    queries = pl.read_csv(directory / "dev.csv")["query"].unique(maintain_order=True)
    assert (
        compute_ndcg(model.searcher.search_many(queries, mode="ranked", top=10), directory / "dev.csv")
        > 0.312
    )
