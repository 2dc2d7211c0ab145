"""Synthetic medical abstracts in PubMed's XML format. No finding in them is real."""

import gzip
import random
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from jinlin.demo.grammar import Grammar, load_topic_grammars

# Far above any PMID that PubMed has assigned.
FIRST_PMID = 990_000_001
SENTENCES_PER_SECTION = {"BACKGROUND": 3, "METHODS": 3, "RESULTS": 4, "CONCLUSIONS": 2}


def write_abstracts(path: Path, article_count: int = 2400, seed: int = 0) -> None:
    """Write articles whose abstracts have about 140 words.

    Args:
        path: The gzipped PubMed XML file to write.
        article_count: The number of articles.
        seed: The random seed. Equal seeds give equal articles.
    """
    rng = random.Random(seed)
    grammars = load_topic_grammars("abstracts.toml", rng)
    articles = Element("PubmedArticleSet")
    articles.extend(
        _build_article(FIRST_PMID + index, rng.choice(grammars)) for index in range(article_count)
    )
    xml = ElementTree.tostring(articles, encoding="utf-8", xml_declaration=True)
    path.write_bytes(gzip.compress(xml, compresslevel=3, mtime=0))


def _build_article(pmid: int, grammar: Grammar) -> Element:
    record = Element("PubmedArticle")
    record.tail = "\n"
    citation = SubElement(record, "MedlineCitation")
    SubElement(citation, "PMID", Version="1").text = str(pmid)
    article = SubElement(citation, "Article")
    journal = SubElement(article, "Journal")
    date = SubElement(SubElement(journal, "JournalIssue"), "PubDate")
    SubElement(date, "Year").text = grammar["year"]
    SubElement(journal, "Title").text = grammar["journal"]
    SubElement(article, "ArticleTitle").text = _format_sentence(grammar["title"])
    abstract = SubElement(article, "Abstract")
    for label, sentence_count in SENTENCES_PER_SECTION.items():
        sentences = (_format_sentence(grammar[label.lower()]) for _ in range(sentence_count))
        section = SubElement(abstract, "AbstractText", Label=label, NlmCategory=label)
        section.text = " ".join(sentences)
    SubElement(abstract, "CopyrightInformation").text = "Made-up text. Not medical evidence."
    SubElement(article, "Language").text = "eng"
    return record


def _format_sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."
