"""Each metric against a hand-computed value, and against the reference scorer where that is present."""

import gzip
import math
import random
import runpy

import polars as pl
import pytest

from benchmarks import metrics


@pytest.fixture(scope="module")
def reference(shared_data):
    return runpy.run_path(shared_data.parent / "score.py")


@pytest.fixture
def write_file(tmp_path):
    """Write lines to a file with a byte-order mark, gzipped if `name` ends in .gz."""

    def write_lines(name, *lines):
        content = "".join(f"{line}\n" for line in lines).encode("utf-8-sig")
        (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
        return tmp_path / name

    return write_lines


def test_link_f1_counts_unlisted_links_only_if_truth_is_complete(write_file):
    links = write_file(
        "links.csv", "left_id,right_id,status", "01,a,match", "2,b,match", "3,c,match", "4,,left_only"
    )
    complete = write_file("complete.csv", "left_id,right_id", "01,a")
    labelled = write_file(
        "pairs.csv.gz", "left_id,right_id,label,split", "01,a,1,test", "2,b,0,test", "3,c,1,train"
    )
    assert metrics.compute_link_f1(links, complete) == pytest.approx(50)
    assert metrics.compute_link_f1(links, labelled) == pytest.approx(200 / 3)


def test_keyed_link_f1_ignores_links_between_other_records():
    links = pl.DataFrame({"left_id": [1, 2, 3], "right_id": ["a", "x", "y"]})
    truth = pl.DataFrame({"left_id": ["1", "2"], "right_id": ["a", "b"]})
    assert metrics.compute_keyed_link_f1(links, truth) == pytest.approx(50)


def test_segmentation_f1_compares_spans_of_the_same_text(write_file):
    gold = write_file("gold.txt", "服务 态度 好 。")
    assert metrics.compute_segmentation_f1(write_file("a.txt", "服务态度 好 。"), gold) == pytest.approx(
        400 / 7
    )
    with pytest.raises(ValueError, match="differ"):
        metrics.compute_segmentation_f1(write_file("b.txt", "服务 态度 好"), gold)


def test_average_precision_skips_rare_repeated_and_non_han_words(write_file):
    gold = write_file("gold.txt", "服务 态度 质量 好 " * 5, "罕见")
    ranking = pl.DataFrame({"word": ["服务", "罕见", "5G", "服务", "务态", "态度"]})
    assert metrics.compute_average_precision(ranking, gold) == pytest.approx((1 + 2 / 3) / 3)


def test_entity_recall_reads_only_top_rows(write_file):
    ranking = pl.DataFrame({"word": ["甲", "乙", "丙"]})
    assert metrics.compute_entity_recall(ranking, write_file("entities.txt", "甲", "丙"), top=2) == 0.5


def test_similarity_correlation_skips_unknown_words(write_file):
    vectors = write_file("vectors.txt", "4 2", "a 1 0", "b 9 1", "c 1 1", "d 0 1")
    ratings = write_file("ratings.tsv", "a\tb\t9", "a\tc\t1", "a\td\t2", "a\tunknown\t5")
    assert metrics.compute_similarity_correlation(vectors, ratings) == pytest.approx(0.5)


def test_synonym_recall_compares_stems(write_file):
    neighbors = pl.DataFrame({"query": ["Flu", "Flu", "gout"], "word": ["influenza_virus", "grippe", None]})
    synonyms = write_file("synonyms.tsv", "flu\tInfluenzal virus", "flu\tgrippe", "gout\tpodagra", "a\tb")
    assert metrics.compute_synonym_recall(neighbors, synonyms, top=1) == 0.25


def test_ndcg_scores_query_without_hits_as_zero():
    hits = pl.DataFrame({"query": ["q", "q", "q"], "id": ["x", "x", "a"]})
    judgments = pl.DataFrame({"query": ["q", "q", "r"], "id": ["b", "a", "a"], "relevance": [1, 2, 1]})
    discount = 1 / math.log2(3)
    assert metrics.compute_ndcg(hits, judgments) == pytest.approx(2 * discount / (2 + discount) / 2)


def test_abbreviation_f1_ignores_case():
    found = pl.DataFrame({"pmid": [1, 2], "short_form": ["HF ", "HF"], "long_form": ["Heart failure"] * 2})
    gold = pl.DataFrame({"pmid": ["1"], "short_form": ["hf"], "long_form": ["heart failure"]})
    assert metrics.compute_abbreviation_f1(found, gold) == pytest.approx(200 / 3)


@pytest.mark.parametrize("seed", range(5))
def test_metrics_agree_with_reference_scorer(reference, write_file, seed):
    rng = random.Random(seed)

    def write_table(name, row_count, separator=",", **choices):
        rows = [
            separator.join(str(rng.choice(values)) for values in choices.values()) for _ in range(row_count)
        ]
        return write_file(name, *([",".join(choices)] if separator == "," else []), *rows)

    def write_segmentation(name, text):
        return write_file(name, "".join(character + rng.choice(["", "", " ", "\n"]) for character in text))

    pairs = {"left_id": range(8), "right_id": range(8)}
    links = write_table("links.csv", 40, **pairs, status=["match", "match", "left_only"])
    truth = write_table("truth.csv", 6, **pairs)
    labelled_rows = [
        f"{left},{right},{rng.choice('01')},{rng.choice(['test', 'train'])}"
        for left in range(6)
        for right in range(8)
    ]
    labelled = write_file("pairs.csv.gz", "left_id,right_id,label,split", *labelled_rows)

    text = "".join(rng.choices("服务态度a", k=1500))
    segmented, gold, other_gold = (
        write_segmentation(name, text) for name in ("cut.txt", "a.txt", "b.txt.gz")
    )
    ngrams = [text[start : start + rng.randint(1, 4)] for start in range(200)]
    ranking, entities = write_table("words.csv", 60, word=ngrams), write_file("entities.txt", *ngrams[:30])

    vector_lines = [f"{word} {rng.gauss(0, 1)} {rng.gauss(0, 1)} {rng.gauss(0, 1)} " for word in "abcdefgh"]
    vectors = write_file("vectors.txt", "8 3", *vector_lines)
    ratings = write_table("ratings.tsv", 30, "\t", first="abcd", second="efghz", rating=range(5))

    terms = ["Heart failure", "heart_failures", "Tumors", "tumor", "influenzal", "il-6", *map(str, range(20))]
    neighbors = write_table("neighbors.csv", 90, query=terms[:5], word=[*terms, ""])
    synonyms = write_table("synonyms.tsv", 40, "\t", query=terms[:6], synonym=terms)

    hits = write_table("hits.csv", 60, query=["a", "a ", "b", "unjudged"], id=range(20))
    judgments = write_table("judgments.csv", 60, query="abc", id=range(20), relevance=range(3))

    forms = {"pmid": range(3), "short_form": ["HF", "hf ", "MI"], "long_form": ["Heart", " heart", "lung"]}
    found, defined = write_table("found.csv", 9, **forms), write_table("defined.csv", 9, **forms)

    for rule, compute_metric, *paths in [
        ("places", metrics.compute_link_f1, links, truth),
        ("places", metrics.compute_link_f1, links, labelled),
        ("keyed", metrics.compute_keyed_link_f1, links, truth),
        ("cut", metrics.compute_segmentation_f1, segmented, gold),
        ("ranking", metrics.compute_average_precision, ranking, gold, other_gold),
        ("entities", metrics.compute_entity_recall, ranking, entities),
        ("vectors", metrics.compute_similarity_correlation, vectors, ratings),
        ("synonyms", metrics.compute_synonym_recall, neighbors, synonyms),
        ("retrieval", metrics.compute_ndcg, hits, judgments),
        ("abbreviations", metrics.compute_abbreviation_f1, found, defined),
    ]:
        assert compute_metric(*paths) == pytest.approx(reference[f"score_{rule}"](*paths)), rule
