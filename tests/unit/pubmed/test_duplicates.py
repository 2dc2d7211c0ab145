import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jinlin import pubmed

TITLE = "Interferon-γ in the gills of Müller's trout: a cohort study"


def write_records(path, records):
    path.write_text("".join(json.dumps({"abstract": "", **record}) + "\n" for record in records), "utf-8")
    return path


@pytest.mark.parametrize(
    ("left", "right", "expected_rule"),
    [
        ({"pmid": 1, "title": "A"}, {"pmid": 1, "title": "B"}, "pmid"),
        ({"doi": "10.1000/AB", "title": "A"}, {"doi": "https://doi.org/10.1000/ab", "title": "B"}, "doi"),
        (
            {"title": TITLE},
            {"title": "[INTERFERON GAMMA in the gills of Muller’s trout - a cohort study]."},
            "title",
        ),
        ({"title": "Reply", "authors": "Aa, B."}, {"title": "Reply.", "authors": "Aa B"}, "title"),
        ({"title": TITLE}, {"title": TITLE, "year": 2019}, None),
        ({"title": TITLE, "year": None}, {"title": TITLE, "year": None}, None),
        ({"title": TITLE, "pmid": 1}, {"title": TITLE, "pmid": 2}, None),
        ({"title": TITLE, "doi": "10.1000/a"}, {"title": TITLE, "doi": "10.1000/b"}, None),
        ({"pmid": 1, "doi": "10.1000/a"}, {"pmid": 2, "doi": "10.1000/a"}, None),
        ({"title": "Reply", "authors": "Aa, B."}, {"title": "Reply", "authors": "Cc, D."}, None),
        (
            {"title": "Editorial", "abstract": "On fins."},
            {"title": "Editorial", "abstract": "New rules."},
            None,
        ),
    ],
)
def test_records_match_by_pmid_doi_or_title_and_year(tmp_path, left, right, expected_rule):
    path = write_records(tmp_path / "a.jsonl", [{"year": 2020, **left}, {"year": 2020, **right}])
    articles = pubmed.read(path)
    assert articles.list_duplicates()["matched_by"].to_list() == ([expected_rule] if expected_rule else [])
    assert len(articles) == (1 if expected_rule else 2)
    assert len(pubmed.read(path, keep_duplicates=True)) == 2


def test_merged_record_prefers_pubmed_and_fills_its_gaps(run, write, tmp_path):
    files = [
        write("pubmed.nbib", f"PMID- 1234567\nTI  - {TITLE}\nDP  - 2020\nMH  - Trout\nOT  - Gill\n"),
        write(
            "embase.ris",
            "TY  - JOUR\nTI  - Other\nC5  - 1234567\nDO  - 10.1000/a\nKW  - gill\nKW  - fin\nER  -",
        ),
        write("scopus.csv", "Title,Abstract,DOI\nOther,Text.,10.1000/a\nUnrelated,More.,\n"),
    ]
    outcome = run("pubmed", "read", *files, "--duplicates", tmp_path / "merged.csv")
    merged, _ = map(json.loads, outcome.out.splitlines())
    assert (merged["title"], merged["abstract"], merged["doi"]) == (TITLE, "Text.", "10.1000/a")
    assert (merged["mesh_headings"], merged["keywords"]) == (["Trout"], ["Gill", "fin"])
    counts = " ".join(outcome.err.split())
    assert "2 kept (0 without abstract)" in counts
    assert all(text in counts for text in ("identified 4", "scopus.csv 2", "removed 2", "to screen 2"))
    assert len((tmp_path / "merged.csv").read_text(encoding="utf-8").splitlines()) == 3


@given(st.lists(st.tuples(*[st.none() | st.integers(1, 3)] * 3), min_size=1, max_size=12))
def test_merging_loses_no_pmid_and_counts_every_record(tmp_path_factory, keys):
    records = [
        {"pmid": pmid, "doi": doi and f"10.1000/{doi}", "title": f"{TITLE} {title}", "year": 2020}
        for pmid, doi, title in keys
    ]
    articles = pubmed.read(write_records(tmp_path_factory.mktemp("records") / "a.jsonl", records))
    assert sorted(int(a.pmid) for a in articles if a.pmid) == sorted({pmid for pmid, *_ in keys if pmid})
    assert len(list(articles)) + articles.list_duplicates().height == articles.account.records == len(keys)


def test_real_exports_of_one_search_merge_into_its_records(shared_data):
    patterns = ["embase.*", "covidence*", "endnote.*", "mendeley.*", "rayyan.*", "zotero.*"]
    articles = pubmed.read(
        path for each in patterns for path in (shared_data / "pubmed" / "exports").glob(each)
    )
    assert (len(articles), articles.account.duplicates) == (12, 88)
    assert len({article.doi for article in articles}) == 12
