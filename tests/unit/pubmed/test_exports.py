"""The formats that databases, reference managers and spreadsheets export."""

import json

import pytest

from jinlin import InputError, pubmed

EXPECTED = {
    "pmid": "31234567",
    "title": "Sjögren's disease in trout",
    "abstract": "Fins were 5% drier. Gills were not.",
    "year": 2021,
    "journal": "Fish & Gill",
    "doi": "10.1000/fin_1",
    "authors": ["Aa, B.", "Cc, D."],
    "keywords": ["dry fin", "trout"],
}
ROW = "Sjögren's disease in trout\tFins were 5% drier. Gills were not.\t2021\tFish & Gill\t10.1000/fin_1"
EXPORTS = {
    "scopus.ris": """TY  - JOUR\nAU  - Aa, B.\nAU  - Cc, D.\nTI  - Sjögren's disease in trout\nPY  - 2021
T2  - Fish & Gill\nDO  - 10.1000/fin_1\nAB  - Fins were 5% drier. Gills were not. © 2021 Publisher.
KW  - dry fin\nKW  - trout\nC2  - 31234567\nER  -\n""",
    "cochrane.txt": """Record #1 of 1\nProvider: Publisher\n\nTY  -  JOUR\nA1  -  Aa, B.\nA1  -  Cc, D.
T1  -  Sjögren's disease in trout\nY1  -  2021//\nJA  -  Fish &amp; Gill\nC3  -  PUBMED 31234567
DO  -  https://dx.doi.org/10.1000/fin_1\nN2  -  Fins were 5% drier.\n\nGills were not.
KW  -  *dry fin\ntrout\nER  -\n\n2.\n""",
    "endnote.enw": """%0 Journal Article\n%T Sjögren's disease in trout\n%A Aa, B.\n%A Cc, D.\n%D 2021
%J Fish & Gill\n%R 10.1000/fin_1\n%X Fins were 5% drier. Gills were not.\n%K dry fin\ntrout\n%M 31234567
%W NLM\n""",
    "library.bib": r"""% A comment
@string{fg = {Fish \& Gill}}
@Article{key1,
  Author = {Aa, B. and {Cc}, D.}, Title = {{Sj{\"o}gren's disease in \textit{trout}}}, journal = fg,
  year = 2021, doi = {10.1000/fin\_1}, pmid = "31234567", keywords = {dry fin, trout},
  abstract = {Fins were 5% drier.
    Gills were \emph{not}.}
}""",
    "savedrecs.txt": """FN Clarivate\nVR 1.0\nPT J\nAU Aa, B.\n   Cc, D.\nTI Sjögren's disease\n   in trout
SO Fish & Gill\nDE dry\n   fin; trout\nAB Fins were 5% drier.\n   Gills were not.\nPY 2021\nDI 10.1000/fin_1
PM 31234567\nER\n\nEF""",
    "savedrecs.tsv": f"PT\tAU\tTI\tAB\tPY\tSO\tDI\tDE\tPM\n"
    f"J\tAa, B.; Cc, D.\t{ROW}\tdry fin; trout\t31234567\n",
    "pubmed.nbib": """PMID- 31234567\nTI  - [Not Available].\nTT  - Sjögren's disease\n      in trout
AB  - Fins were 5% drier.\n      \n      Gills were not.\nDP  - 2021 Jan\nJT  - Fish & Gill\nFAU - Aa, B.
FAU - Cc, D.\nLID - 10.1000/fin_1 [doi]\nOT  - dry fin\nOT  - trout""",
    "covidence.txt": "Title\tAbstract\tPublished Year\tJournal\tDOI\tAuthors\tKeywords\tMedline PMID\n"
    f"{ROW}\tAa, B. and Cc, D.\tdry fin;trout\t31234567\n",
    "chinese.tsv": f"标题\t摘要\t年份\t期刊\tDOI\t作者\t关键词\tPMID\n"
    f"{ROW}\tAa, B.；Cc, D.\tdry fin；trout\t31234567\n",
}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", EXPORTS)
def test_every_export_format_gives_the_same_record(write, name, encoding):
    [article] = pubmed.read(write(name, EXPORTS[name].replace("\n", "\r\n"), encoding))
    assert {key: article.to_json()[key] for key in EXPECTED} == EXPECTED


def test_medline_gives_mesh_descriptors_without_qualifiers(write):
    text = "PMID- 7\nTI  - Sjögren’s\nMH  - *Salivary Glands,\n      Minor/*pathology/surgery\nMH  - Trout"
    [article] = pubmed.read(write("a.nbib", text, "cp1252"))
    assert (article.title, article.mesh_headings) == ("Sjögren’s", ("Salivary Glands, Minor", "Trout"))


def test_truncated_ris_is_reported(run, write):
    outcome = run("pubmed", "read", write("a.ris", "TY  - JOUR\nTI  - One\nER  -\nTY  - JOUR\nTI  - Tw"))
    assert "line 4, so it may be truncated" in outcome.err
    assert len(outcome.out.splitlines()) == 2


def test_bibtex_keeps_repeated_keys_and_reports_broken_entries(write):
    text = "@article{a, title={One {B}}}\n@article{a, title={{Two} {B}}}\n"
    text += "@article{b, title={Broken\n@book{c, title={Three}}"
    articles = pubmed.read(write("a.bib", text))
    assert [article.title for article in articles] == ["One B", "Two B", "Three"]
    assert articles.account.unreadable == 1


@pytest.mark.parametrize(
    "cell",
    [
        "32,517,822",
        "32 517 822",
        "3.2517822E+07",
        "32517822.0",
        "３２５１７８２２",
        "PUBMED 32517822",
        "PMID:32517822",
    ],
)
def test_pmid_is_read_as_the_cell_shows_it(write, cell):
    [article] = pubmed.read(write("a.csv", f'pmid,abstract\n"{cell}",Text.\n'))
    assert article.pmid == "32517822"


def test_rounded_pmids_are_reported_and_never_merge_records(run, write):
    outcome = run("pubmed", "read", write("a.csv", "pmid,abstract\n3.25E+07,One.\n3.25E+07,Two.\n"))
    assert "2 PMIDs, such as '3.25E+07'" in outcome.err
    assert [json.loads(line)["pmid"] for line in outcome.out.splitlines()] == [None, None]


@pytest.mark.parametrize(
    "cell", ["2021", "2021.0", "2,021", "44270", "44270.5", "3/15/2021", "20210315", "２０２１年"]
)
def test_year_is_read_from_dates_and_serial_numbers(write, cell):
    [article] = pubmed.read(write("a.csv", f'abstract,year\nText.,"{cell}"\n'))
    assert article.year == 2021


@pytest.mark.parametrize("suffix", [".jsonl", ".jsonl.gz", ".csv", ".parquet", ".xlsx", ".ris"])
def test_own_output_is_read_back_unchanged(write, tmp_path, suffix):
    medline = (
        "PMID- 8\nTI  - =Two\nAB  - AIMS: One. RESULTS: Two.\nMH  - Models, Biological\nFAU - Ee, F\n"
        "PT  - Retracted Publication\nVI  - 3\nIP  - 4\nPG  - 5-9\n"
    )
    articles = pubmed.read([write("a.bib", EXPORTS["library.bib"]), write("b.nbib", medline)])
    articles.save(tmp_path / f"out{suffix}")
    assert list(pubmed.read(tmp_path / f"out{suffix}")) == list(articles)


def test_save_refuses_to_overwrite_an_input(write):
    path = write("a.csv", "title,abstract,own column\nOne,Text.,kept\n")
    with pytest.raises(InputError, match="overwrite"):
        pubmed.read(path).save(path)
    assert "kept" in path.read_text(encoding="utf-8")


def test_empty_selection_is_saved_as_a_table_with_a_header(write, tmp_path):
    pubmed.read(write("a.ris", EXPORTS["scopus.ris"]), years=1999).save(tmp_path / "out.csv")
    [header] = (tmp_path / "out.csv").read_text(encoding="utf-8-sig").splitlines()
    assert header.startswith("pmid,title,abstract")


@pytest.mark.parametrize(
    ("years", "expected"),
    [("2020:2021", "BC"), ("2021:", "CD"), (":2019", "A"), (2020, "B"), ((None, 2020), "AB")],
)
def test_years_select_a_period(write, years, expected):
    articles = pubmed.read(write("a.csv", "title,year\nA,2019\nB,2020\nC,2021\nD,2022\nE,\n"), years=years)
    assert "".join(article.title for article in articles) == expected
    assert articles.account.outside_years == 5 - len(expected)


@pytest.mark.parametrize("years", ["2022:2020", "20", ":", "recent"])
def test_invalid_years_are_refused(run, write, years):
    assert "--years" in run("pubmed", "read", write("a.csv", "title\nA\n"), "--years", years, code=2).err


def test_real_exports_have_titles_years_and_authors(shared_data):
    for path in (shared_data / "pubmed" / "exports").iterdir():
        articles = pubmed.read(path)
        assert not articles.account.unreadable, path
        assert all(article.title and article.year and article.authors for article in articles), path
        assert articles.account.without_abstract < len(articles) / 2, path


def test_real_files_as_found_are_read_or_report_missing_abstracts(run, shared_data):
    for path in (shared_data / "pubmed" / "as-found").iterdir():
        outcome = run("pubmed", "read", path)
        has_abstracts = any(json.loads(line)["abstract"] for line in outcome.out.split("\n")[:-1])
        assert has_abstracts != ("no abstract column" in outcome.err), path


def test_long_covid_is_read_completely(shared_data):
    account = pubmed.read(shared_data / "pubmed" / "long-covid.xml.gz").account
    assert account.records == 6488
    assert account.kept - account.without_abstract >= 5564


@pytest.mark.parametrize("name", ["scopus.ris", "pubmed.nbib", "savedrecs.txt", "library.bib"])
def test_export_pasted_through_a_word_processor_keeps_its_abstract(write, name):
    text = "".join(
        line.replace(" - ", " \u2013 ").replace(" ", "\u00a0") if "Fins" in line else line
        for line in EXPORTS[name].splitlines(keepends=True)
    )
    [article] = pubmed.read(write(name, text))
    assert article.abstract == EXPECTED["abstract"]


@pytest.mark.parametrize(
    ("name", "text", "field"),
    [
        ("a.jsonl", '{"_source": {"review": "Text."}}', "_source.review"),
        ("a.json", '[{"note": "Text.", "other": "No."}]', "note"),
        ("a.txt", "other\tnote\nNo.\tText.\n", "note"),
    ],
)
def test_field_is_read_from_any_table(write, name, text, field):
    assert [article.abstract for article in pubmed.read(write(name, text), field=field)] == ["Text."]


def test_repeated_header_row_is_not_a_record(write):
    path = write("a.csv", "pmid,title,abstract\n1,A,One.\npmid,title,abstract\n2,B,Two.\n")
    assert [article.pmid for article in pubmed.read(path)] == ["1", "2"]
