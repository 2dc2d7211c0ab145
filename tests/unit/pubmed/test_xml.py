import gzip
import json

import pytest

from jinlin import InputError, pubmed
from jinlin.pubmed import parsing
from jinlin.pubmed.readers import xml_documents

DOCTYPE = '<!DOCTYPE PubmedArticleSet SYSTEM "pubmed_990101.dtd">'


def make_abstract(text="Text."):
    return f"<Abstract><AbstractText>{text}</AbstractText></Abstract>"


def make_record(pmid, article=None, title="Title", citation="", version=1, data=""):
    return (
        f'<PubmedArticle><MedlineCitation><PMID Version="{version}">{pmid}</PMID><Article>'
        f"<ArticleTitle>{title}</ArticleTitle>{make_abstract() if article is None else article}</Article>"
        f"{citation}</MedlineCitation><PubmedData>{data}</PubmedData></PubmedArticle>"
    )


def make_document(*records, prolog=f'<?xml version="1.0"?>{DOCTYPE}'):
    return f"{prolog}<PubmedArticleSet>{''.join(records)}</PubmedArticleSet>"


def make_jats(meta):
    return f'<?xml version="1.0"?><article><front><article-meta>{meta}</article-meta></front></article>'


def test_every_field_of_a_journal_article_is_read(run, write):
    article = """
        <Journal><JournalIssue><Volume>7</Volume><Issue>2</Issue>
        <PubDate><MedlineDate>Fall 2016</MedlineDate></PubDate></JournalIssue><Title>Gut</Title></Journal>
        <Pagination><MedlinePgn>11-9</MedlinePgn></Pagination>
        <Abstract><AbstractText Label="AIM">Loss of <i>TP53</i> raises CO<sub>2</sub>.</AbstractText>
        <AbstractText Label="RESULT">We saw 10<sup>6</sup> cells.</AbstractText>
        <CopyrightInformation>Ours.</CopyrightInformation></Abstract>
        <AuthorList><Author><LastName>Aa</LastName><ForeName>B C</ForeName></Author>
        <Author><CollectiveName>Gut <i>Study</i> Group</CollectiveName></Author></AuthorList>"""
    citation = """
        <OtherAbstract Language="fre"><AbstractText>Perte.</AbstractText></OtherAbstract>
        <CommentsCorrectionsList><CommentsCorrections RefType="RetractionIn"><PMID>9</PMID>
        </CommentsCorrections></CommentsCorrectionsList>
        <MeshHeadingList><MeshHeading><DescriptorName>Genes, p53</DescriptorName>
        <QualifierName>genetics</QualifierName></MeshHeading></MeshHeadingList>
        <KeywordList><Keyword>cell <i>loss</i></Keyword></KeywordList>"""
    data = """
        <ArticleIdList><ArticleId IdType="doi">10.1000/own</ArticleId></ArticleIdList>
        <ReferenceList><Reference><ArticleIdList><ArticleId IdType="doi">10.1000/cited</ArticleId>
        </ArticleIdList></Reference></ReferenceList>"""
    path = write("a.xml", make_document(make_record(1, article, citation=citation, data=data)))
    assert json.loads(run("pubmed", "read", path).out) == {
        "pmid": "1",
        "title": "Title",
        "abstract": "Loss of TP53 raises CO2. We saw 10^6 cells.",
        "sections": [
            {"label": "AIM", "text": "Loss of TP53 raises CO2."},
            {"label": "RESULT", "text": "We saw 10^6 cells."},
        ],
        "year": 2016,
        "journal": "Gut",
        "retracted": True,
        "id": None,
        "doi": "10.1000/own",
        "authors": ["Aa, B C", "Gut Study Group"],
        "mesh_headings": ["Genes, p53"],
        "keywords": ["cell loss"],
        "volume": "7",
        "issue": "2",
        "pages": "11-9",
    }


def test_revisions_and_deletions_are_applied_and_counted(write, tmp_path):
    book = "<BookDocument><PMID>5</PMID><Book><BookTitle>Book</BookTitle></Book>"
    book += f"{make_abstract()}</BookDocument>"
    baseline = [make_record(1), make_record(2), make_record(3, ""), make_record(4, title="Second", version=2)]
    write("0.csv", "pmid,title\n2,Deleted copy\n")
    write("1.xml", make_document(*baseline, make_record("")))
    update = make_record(1, title="Revised"), make_record(4), f"<PubmedBookArticle>{book}</PubmedBookArticle>"
    deletion = "<DeleteCitation><PMID>2</PMID></DeleteCitation>"
    (tmp_path / "2.xml.gz").write_bytes(gzip.compress(make_document(*update, deletion).encode()))
    articles = pubmed.read(tmp_path)
    assert {a.pmid: a.title for a in articles} == {"1": "Revised", "3": "Title", "4": "Second", "5": "Book"}
    assert articles.account == pubmed.ReadSummary(
        kept=4, without_abstract=1, replaced=2, deleted=2, unreadable=1
    )


@pytest.mark.parametrize("chunk_bytes", [23, 64, 1 << 16])
def test_concatenated_documents_are_all_read(write, monkeypatch, chunk_bytes):
    monkeypatch.setattr(xml_documents, "CHUNK_BYTES", chunk_bytes)
    documents = [
        make_document(make_record(1), make_record(2)),
        "\ufeff" + make_document(),
        make_document(make_record(3), prolog=""),
        make_jats('<article-id pub-id-type="pmid">4</article-id>'),
        make_jats('<article-id pub-id-type="pmid">5</article-id>'),
    ]
    path = write("a.xml", "\n" + "\r\n".join(documents) + "\n<!-- end -->\n")
    assert [article.pmid for article in pubmed.read(path)] == list("12345")


def test_error_in_a_later_document_names_its_line(write):
    path = write("a.xml", make_document(make_record(1)) + "\n\n" + make_document("\n<PubmedArticle>"))
    with pytest.raises(InputError, match="line 4, is damaged"):
        pubmed.read(path)


@pytest.mark.parametrize(
    "abstracts",
    [
        '<abstract abstract-type="graphical"><p>No.</p></abstract>'
        '<abstract abstract-type="structured"><sec><title>Aim</title><p>Main.</p></sec></abstract>',
        "<abstract><title>Highlights</title><p>No.</p></abstract><abstract><p>Main.</p></abstract>",
        "<abstract><p>Main.<fig><caption><p>No.</p></caption></fig></p><fig><label>No</label></fig>"
        "<sec><title>Graphical Abstract</title><p>No.</p></sec></abstract>",
        '<abstract abstract-type="teaser"><p>Main.</p></abstract>',
    ],
)
def test_jats_gives_the_main_abstract_without_captions(write, abstracts):
    [article] = pubmed.read(write("a.nxml", make_jats(abstracts)))
    assert article.abstract == "Main."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("&amp;lsquo;Fog&amp;amp;rsquo; in R&amp;D; p &amp;lt; 1", "‘Fog’ in R&D; p < 1"),
        ("&lt;p&gt;10&lt;sup&gt;3&lt;/sup&gt; &lt;i&gt;E. coli&lt;/i&gt;&lt;/p&gt;", "10^3 E. coli"),
        ("If a&lt;b and c&gt;d.", "If a<b and c>d."),
        ("It works. © 2020 The Authors. All rights reserved.", "It works."),
        ("The Scale© works. (c) Third item.", "The Scale© works. (c) Third item."),
        ("Abstract available from the publisher.", ""),
        ("[No abstract available]", ""),
    ],
)
def test_abstract_is_cleaned(write, text, expected):
    [article] = pubmed.read(write("a.xml", make_document(make_record(1, make_abstract(text)))))
    assert article.abstract == expected


def test_external_entity_is_never_read(write):
    prolog = f'<!DOCTYPE a [<!ENTITY other SYSTEM "{write("other.txt", "private").as_uri()}">]>'
    with pytest.raises(InputError, match="never expanded"):
        pubmed.read(write("a.xml", make_document(make_record(1, title="&other;"), prolog=prolog)))


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("a.xml", make_document(make_record(1))[:-30], "cut short"),
        ("a.xml", "<eSearchResult/>", "no PubMed or PMC records"),
        ("a.txt", "Plain prose.", "not PubMed XML"),
        ("a.csv", "x,y\n1,2\n", "--field"),
    ],
)
def test_invalid_file_is_refused_by_name(run, write, tmp_path, name, text, reason):
    stderr = run("pubmed", "read", write(name, text), "-o", tmp_path / "out.jsonl", code=2).err
    assert name in stderr
    assert reason in stderr
    assert not (tmp_path / "out.jsonl").exists()


def test_field_is_refused_for_xml(write):
    with pytest.raises(InputError, match="not a table"):
        pubmed.read(write("a.xml", make_document(make_record(1))), field="title")


def test_processes_and_a_cluster_that_loses_a_worker_give_equal_results(
    write, tmp_path, monkeypatch, killing_a_worker
):
    monkeypatch.setattr(parsing, "SHARD_BYTES", 10_000)
    for index in range(20):
        write(
            f"{index:02}.xml", make_document(*(make_record(90 * index + n, title=index) for n in range(100)))
        )
    expected = list(pubmed.read(tmp_path, threads=1))
    assert len(expected) == 1810
    assert list(pubmed.read(tmp_path, threads=2)) == expected
    with killing_a_worker("Reading records") as scheduler:
        assert list(pubmed.read(tmp_path, scheduler=scheduler)) == expected


def test_large_file_is_split_among_processes_with_equal_results_and_line_numbers(write, monkeypatch):
    monkeypatch.setattr(parsing, "MIN_SPLIT_BYTES", 0)
    monkeypatch.setattr(xml_documents, "CHUNK_BYTES", 500)
    monkeypatch.setattr(xml_documents, "FRAGMENT_BYTES", 700)
    records = [f"\n{make_record(number % 50, title=number)}" for number in range(1, 60)]
    deletion = "<DeleteCitation><PMID>20</PMID></DeleteCitation>"
    prolog = f'<?xml version="1.0"?>\n{DOCTYPE}\n'
    text = make_document(*records[:30], deletion, prolog=prolog) + make_document(*records[30:], prolog=prolog)
    path = write("a.xml", text)
    assert len(list(xml_documents.split_xml(path))) > 10
    serial, parallel = pubmed.read(path, threads=1), pubmed.read(path, threads=2)
    assert (list(parallel), parallel.account) == (list(serial), serial.account)
    with pytest.raises(InputError, match="line 60, is damaged"):
        pubmed.read(write("b.xml", text.replace(">55</ArticleTitle>", "></Wrong>")), threads=2)
