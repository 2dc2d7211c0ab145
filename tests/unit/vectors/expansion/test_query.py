import pytest

import jinlin
from jinlin import InputError

TERMS = ["Bright's disease", "fracture", "dyspn*", "Fractures, Bone[mh]", "AND", "air hunger"]


@pytest.mark.parametrize(
    ("syntax", "expected"),
    [
        (
            "pubmed",
            '("Bright\'s disease"[tiab] OR "fractures"[tiab] OR "fracture"[tiab] OR "dyspn*"[tiab] OR '
            '"Fractures, Bone"[mh]) AND ("air-hunger"[tiab])',
        ),
        (
            "ovid",
            '("Bright\'s disease".ti,ab,kf. or "fractures".ti,ab,kf. or "fracture".ti,ab,kf. or '
            '"dyspn*".ti,ab,kf. or exp "Fractures, Bone"/) and ("air-hunger".ti,ab,kf.)',
        ),
        (
            "embase",
            "('Bright s disease':ti,ab,kw OR 'fractures':ti,ab,kw OR 'fracture':ti,ab,kw OR "
            "'dyspn*':ti,ab,kw OR 'Fractures, Bone'/exp) AND ('air-hunger':ti,ab,kw)",
        ),
    ],
)
def test_query_has_the_real_spellings_in_each_syntax(run, literature_model, syntax, expected):
    assert run("vectors", "query", literature_model, *TERMS, "--syntax", syntax).out == expected + "\n"


@pytest.mark.parametrize("syntax", ["pubmed", "ovid", "embase"])
def test_quotes_and_brackets_in_a_term_cannot_end_it(literature_space, syntax):
    text = literature_space.build_query('5\' [3H] "x" or y', syntax=syntax).text
    quote = text[0]
    assert text.count(quote) == 2
    assert "[" not in text.split(quote)[1]


def test_counts_equal_a_scan_and_a_search_for_the_query(literature_space, scan_pmids):
    query = literature_space.build_query(
        ["shortness of breath", "SOB", "gallstones", "AND", "oxygen", "bile"]
    )
    assert query.record_count == len(literature_space.corpus.index.match(query.text))
    query = literature_space.build_query(["shortness of breath", "OR", "SOB"])
    long_pmids, short_pmids = scan_pmids("shortness of breath"), scan_pmids("SOB")
    assert query.record_count == len(long_pmids | short_pmids)
    assert query.terms["record_count"].to_list() == [len(long_pmids), len(short_pmids)]
    assert query.terms["unique_record_count"].to_list() == [
        len(long_pmids - short_pmids),
        len(short_pmids - long_pmids),
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("known.txt", "PMID\n1000\nPMID: 1004\n\nhttps://doi.org/10.1000/1\n1000\n99999\n"),
        ("known.txt", "1000, 1004, 1001, 99999"),
        ("known.csv", "1000\n1004\n1001\n99999\n"),
        ("known.csv", "note,PubMed ID,DOI\na,1000,\nb,1004.0,\nc,,10.1000/1\nd,99999,\n"),
        (
            "known.ris",
            "TY  - JOUR\nPM  - 1000\nER  -\nTY  - JOUR\nDO  - 10.1000/4\nER  -\n"
            "TY  - JOUR\nID  - 1008\nTI  - {title}.\nER  -\nTY  - JOUR\nPM  - 99999\nER  -\n",
        ),
    ],
)
def test_recall_lists_missed_and_absent_papers(literature_space, literature_records, write, name, text):
    known = write(name, text.format(title=literature_records[1]["title"].upper()))
    query = literature_space.build_query("Dyspnea[mh]", known=known)
    assert query.recall == pytest.approx(2 / 3)
    assert query.missed.select("id", "reason").rows() == [("1001", "not matched"), ("99999", "not in corpus")]


def test_report_has_the_query_the_methods_and_the_missed_papers(run, write, literature_model, tmp_path):
    known, report = write("known.txt", "1000\n1001\n"), tmp_path / "query.md"
    outcome = run(
        "vectors", "query", literature_model, "Dyspnea[mh]", "dyspneea", "--known", known, "-o", report
    )
    assert "Did you mean: dyspnea?" in outcome.err
    text = report.read_text(encoding="utf-8")
    assert text.startswith('"Dyspnea"[mh] OR "dyspneea"[tiab]\n')
    facts = (
        f"jinlin {jinlin.__version__}",
        "400 records",
        "2020 to 2022",
        "records.jsonl",
        "24 dimensions",
        "seed 3",
    )
    assert all(fact in text for fact in (*facts, "recall 50.0%", "- 1001, Study 1"))
    assert str(literature_model.parent) not in text


@pytest.mark.parametrize(
    ("terms", "options", "reason"),
    [
        (["dyspnea", "AND"], {}, "each side"),
        (["dyspnea", "NOT", "SOB"], {}, "not a term"),
        (["dyspnea[au]"], {}, "not a term"),
        (["dy*"], {}, "4 characters"),
        (["dyspnea"], {"syntax": "scopus"}, "syntax="),
        (["dyspnea"], {"known": []}, "no paper"),
    ],
)
def test_invalid_arguments_are_refused(literature_space, terms, options, reason):
    with pytest.raises(InputError, match=reason):
        literature_space.build_query(terms, **options)
