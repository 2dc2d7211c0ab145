import json
import logging
import re
import subprocess
import sys

import numpy as np
import pytest

from jinlin import pubmed, vectors

ERROR = 200, "<eSearchResult><ERROR>Search Backend failed</ERROR></eSearchResult>"


def make_eutils(pmids, withheld=(), count_offset=0):
    """Answer as E-utilities does. `count_offset` makes the count of the whole query differ from its list."""

    def answer_request(path, query):
        if path.endswith("efetch.fcgi"):
            records = (
                f"<PubmedArticle><MedlineCitation><PMID>{pmid}</PMID><Article>"
                "<ArticleTitle>Long covid fatigue</ArticleTitle></Article></MedlineCitation></PubmedArticle>"
                for pmid in query["id"].split(",")
                if int(pmid) not in withheld
            )
            return f"<PubmedArticleSet>{''.join(records)}</PubmedArticleSet>"
        hits, count = list(pmids), len(pmids) + count_offset
        if match := re.search(r"(AND|NOT) (\d+):(\d+)\[UID\]", query["term"]):
            first, last = int(match[2]), int(match[3])
            last = first if last > max(pmids) + 1000 else last  # ESearch truncates an oversized range.
            hits = [pmid for pmid in pmids if (first <= pmid <= last) == (match[1] == "AND")]
            count = len(hits)
        if query.get("sort") == "relevance":
            hits.reverse()
        listed = "".join(f"<Id>{pmid}</Id>" for pmid in hits[::-1][: min(int(query["retmax"]), 9999)])
        return (
            f"<eSearchResult><Count>{count}</Count><IdList>{listed}</IdList>"
            "<QueryTranslation>covid[All Fields]</QueryTranslation>"
            "<ErrorList><PhraseNotFound>zzyzx</PhraseNotFound></ErrorList></eSearchResult>"
        )

    return answer_request


@pytest.fixture
def command(service, tmp_path):
    service.answer = make_eutils(range(1, 1801))
    return "pubmed", "fetch", "covid zzyzx", "-o", tmp_path / "out", "--base-url", service.url


def read_pmids(directory):
    articles = pubmed.read(directory / "out")
    assert not articles.account.replaced
    return sorted(int(article.pmid) for article in articles)


def test_fetch_lists_every_hit_past_the_search_cap(run, service, command, tmp_path):
    pmids = range(30_000_000, 30_075_000, 3)
    service.answer = make_eutils(pmids)
    stderr = run(*command).err
    assert all(text in stderr for text in ("25,000 records", "covid[All Fields]", "zzyzx"))
    assert read_pmids(tmp_path) == list(pmids)


def test_limit_truncates_the_fetch_and_the_directory_is_a_corpus(run, command, tmp_path):
    assert "300 of 1,800" in run(*command, "--limit", 300).err
    assert (
        vectors.prepare(tmp_path / "out", preparation=vectors.Preparation(phrases=False)).token_count == 900
    )


@pytest.mark.parametrize(("key", "rate"), [("", 3), ("key", 10)])
def test_requests_respect_the_rate_limit(run, service, command, monkeypatch, key, rate):
    monkeypatch.setenv("NCBI_API_KEY", key)
    run(*command)
    assert np.diff(service.times).min() >= 1 / rate


def test_transient_errors_are_retried_and_the_key_is_never_shown(run, service, command, tmp_path, caplog):
    caplog.set_level(logging.INFO)
    rate_limit_reply = json.dumps(
        {"error": f"API rate limit exceeded for {service.key}", "api-key": service.key}
    )
    service.faults = {
        1: ERROR,
        3: (429, rate_limit_reply),
        4: (200, rate_limit_reply),
        6: (502, ""),
        7: (400, "Bad"),
        9: "cut",
    }
    stderr = run(*command).err
    assert read_pmids(tmp_path) == list(range(1, 1801))
    assert service.calls[0][1]["api_key"] == service.key
    assert service.key not in stderr + caplog.text + (tmp_path / "out" / "meta.json").read_text(
        encoding="utf-8"
    )


def test_persistent_error_fails_without_output(run, service, command, tmp_path):
    service.faults = dict.fromkeys(range(100), ERROR)
    assert "Search Backend failed" in run(*command, code=1).err
    assert len(service.calls) == 6
    assert not list(tmp_path.iterdir())


def test_invalid_key_is_not_retried(run, service, command):
    service.faults = {1: (400, json.dumps({"error": "API key invalid", "api-key": service.key}))}
    assert "does not accept the key" in run(*command, code=2).err
    assert len(service.calls) == 1


def test_withheld_records_fail_the_fetch_unless_allowed(run, service, command, tmp_path):
    service.answer = make_eutils(range(1, 1801), withheld={7})
    assert "PMID 7" in run(*command, code=1).err
    assert not (tmp_path / "out").exists()
    assert "Incomplete" in run(*command, "--allow-missing").err
    assert len(read_pmids(tmp_path)) == 1799


def test_killed_fetch_repeats_no_finished_request(run, service, command, tmp_path):
    with subprocess.Popen([sys.executable, "-m", "jinlin", *command], stderr=subprocess.DEVNULL) as process:
        service.faults = {4: process.kill}
    [checkpoint_file] = tmp_path.glob("*.fetching")
    assert service.key.encode() not in checkpoint_file.read_bytes()
    run(*command)
    assert len(service.calls) == 6  # The search, four batches, and the one that was under way.
    assert read_pmids(tmp_path) == list(range(1, 1801))


@pytest.mark.parametrize(
    ("options", "expected_pmids", "expected_note"),
    [([], range(1791, 1801), "newest 10"), (["--sort", "relevance"], range(1, 11), "Best Match")],
)
def test_limit_says_which_records_it_takes(run, command, tmp_path, options, expected_pmids, expected_note):
    assert expected_note in run(*command, "--limit", 10, *options).err
    assert read_pmids(tmp_path) == list(expected_pmids)


@pytest.mark.parametrize("options", [[], ["--limit", 10_000]])
def test_sort_is_refused_where_it_cannot_apply(run, service, command, options):
    assert "--sort" in run(*command, "--sort", "relevance", *options, code=2).err
    assert not service.calls


def test_records_added_during_the_listing_are_fetched(run, service, command, tmp_path):
    updated_pmids = range(1, 10_011)
    service.answer = make_eutils(range(1, 10_001))
    service.faults = {1: lambda: setattr(service, "answer", make_eutils(updated_pmids))}
    assert "Listing again" in run(*command).err
    assert read_pmids(tmp_path) == list(updated_pmids)


def test_small_persistent_difference_from_the_count_is_reported(service, tmp_path):
    service.answer = make_eutils(range(1, 1801), count_offset=2)
    result = pubmed.fetch("covid", tmp_path / "out", base_url=service.url)
    assert (result.records, result.unlisted) == (1800, 2)
    assert "counted 1,802 records but listed 1,800" in result.warnings[-1]


def test_large_shortfall_fails_and_the_next_run_lists_again(run, service, command, tmp_path):
    service.answer = make_eutils(range(1, 1801), count_offset=500)
    assert "counted 2,300 records but listed 1,800" in run(*command, code=1).err
    assert list(tmp_path.glob("*.fetching"))
    service.answer = make_eutils(range(1, 2301))
    run(*command)
    assert len(read_pmids(tmp_path)) == 2300
