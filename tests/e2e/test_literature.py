import polars as pl
import pytest
from playwright.sync_api import expect

from jinlin import vectors


@pytest.fixture
def space(workspace):
    return vectors.load(workspace / "vectors")


def count_records(space, query):
    return space.searcher.search(query, mode="boolean").total


def test_neighbors_equal_the_library_and_lead_to_an_article(page, space, download):
    expected = space.similar("insulin")
    page.goto("/vectors?name=vectors")
    page.fill("#word", "insu")
    expect(page.locator("#completions option").first).to_have_text("insulin")
    page.keyboard.type("lin\n")
    expect(page.locator("#neighbors td:first-child")).to_have_text(expected["word"].to_list())
    expect(page.locator("[data-drawn]")).to_have_count(1)
    assert pl.read_csv(download(page.get_by_text("CSV"))).equals(expected)
    assert b"insulin" in download(page.get_by_text("SVG"))
    page.click("#beside-1")
    expect(page.locator("#evidence h2")).to_contain_text(f"insulin + {expected['word'][0]}")

    link = page.locator("#evidence .example a").first
    pmid = link.inner_text().removeprefix("PMID ")
    link.click()
    expect(page.locator("h1")).to_have_text(space.searcher.get_article(pmid).title)
    similar = space.searcher.search("", mode="ranked", like=[pmid], top=8).hits
    expect(page.locator("#similar .text-body")).to_have_text([hit.article.title for hit in similar])


def test_ticking_terms_updates_the_query_its_records_and_its_recall(page, space, download):
    term = space.expand(["fatigue"]).filter(pl.col("new_record_count") > 0)["word"][0]
    known = [
        space.searcher.search(query, mode="boolean").hits[0].id
        for query in ("fatigue", f'"{term}" NOT fatigue')
    ]
    page.goto("/vectors/query?name=vectors&word=fatigue")
    page.fill("#known", " ".join(known))
    expect(page.locator("#query .tiles b").last).to_have_text("50%")
    expect(page.locator("#missed")).to_contain_text(known[1])
    page.get_by_label(term, exact=True).check()
    expected = space.build_query(["fatigue", term], syntax="ovid")
    page.select_option("#syntax", "ovid")
    expect(page.locator("#query-text")).to_have_text(expected.text)
    expect(page.locator("#query .tiles b")).to_have_text(["2", f"{expected.record_count:,}", "100%"])
    assert download(page.get_by_role("link", name="RIS", exact=True)).count(b"ER  -") == expected.record_count


def test_search_is_exact_and_only_offers_a_correction(page, space, download):
    page.goto("/articles?name=vectors")
    for query in ("insulin OR asthma", '"type 2 diabetes"', "insulinn"):
        page.fill("#q", query)
        expect(page.locator("#total")).to_have_text(f"{count_records(space, query):,} records")
    expect(page.locator("#total")).to_have_text("0 records")
    page.locator("#suggestion a").click()
    expect(page.locator("article mark").first).to_have_text("insulin", ignore_case=True)
    assert pl.read_csv(download(page.get_by_role("link", name="CSV"))).height == count_records(
        space, "insulin"
    )

    page.click("#page-next")
    expect(page.locator("#articles")).to_contain_text("page 2 of")
    expect(page.locator("#total")).to_be_in_viewport()
    page.select_option("#mode", "ranked")
    ranked = space.searcher.search("insulin", mode="ranked", top=10).hits
    expect(page.locator("article h2")).to_have_text([hit.article.title for hit in ranked])
    last_page = -(-count_records(space, "insulin") // 10)
    page.goto("/articles?name=vectors&q=insulin&page=999")
    expect(page.locator("#articles")).to_contain_text(f"page {last_page} of {last_page}")
    expect(page.locator("article").first).to_be_visible()


def test_articles_of_an_imported_model_offer_the_other_models(page, workspace, write):
    vectors.import_vectors(write("a.txt", "a 1 0\n<b> 1 1\nc 0 1\n")).save(workspace / "imported")
    page.goto("/first/articles")
    expect(page.locator("#model")).to_have_value("vectors")
    page.goto("/articles?name=imported")
    page.select_option("#model", "vectors")
    expect(page.locator("article").first).to_be_visible()


def test_stability_is_shown_beside_each_neighbor(page, workspace):
    space = vectors.train(["cat, dog, horse", "iron, gold, tin"] * 100, bootstrap=3, threads=1)
    space.save(workspace / "resampled")
    page.goto("/vectors?name=resampled&word=cat")
    expected = [f"{fraction:.0%}" for fraction in space.similar("cat")["stability"]]
    expect(page.locator("#neighbors td:has(meter)")).to_have_text(expected)


def test_two_models_and_analogies_equal_the_library(page, workspace, space):
    page.goto("/vectors/compare?name=vectors&word=asthma")
    both = [
        *space.similar("asthma")["word"],
        *vectors.load(workspace / "vectors-cbow").similar("asthma")["word"],
    ]
    expect(page.locator(".neighbors a")).to_have_text(both)
    page.goto("/vectors/analogy?name=vectors&a=diabetes&b=insulin&c=asthma")
    expect(page.locator(".neighbors a")).to_have_text(
        space.analogy("diabetes", "insulin", "asthma")["word"].to_list()
    )
