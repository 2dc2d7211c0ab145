import pytest
from playwright.sync_api import expect

PATHS = [
    "/",
    "/start/match?left.path=data/baidu.csv&right.path=data/amap.csv",
    "/places?name=places",
    "/places/review?name=places",
    "/words?name=words",
    "/words/export?name=words",
    "/vectors/query?name=vectors&word=fatigue",
    "/articles?name=vectors&q=insulin",
]


def test_language_follows_the_browser_until_it_is_switched(browser, server):
    with browser.new_context(base_url=server.url, locale="zh-TW") as context:
        page = context.new_page()
        page.goto("/words?name=words&q=店")
        expect(page.locator("[aria-current]")).to_have_text("词语")
        page.click("#language")
        expect(page.locator("[aria-current]")).to_have_text("Words")
        expect(page.locator("#q")).to_have_value("店")


def test_no_page_is_wider_than_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    for path in PATHS:
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path


@pytest.mark.parametrize(
    ("command", "figure_count"),
    [
        ("places match data/baidu.csv data/amap.csv -o out.csv --report out.html", 2),
        ("vectors plot vectors insulin -o out.html", 1),
    ],
)
def test_reports_and_plots_draw_offline(page, run, workspace, monkeypatch, command, figure_count):
    monkeypatch.chdir(workspace)
    run(*command.split())
    page.goto((workspace / "out.html").as_uri())
    expect(page.locator(".js-plotly-plot")).to_have_count(figure_count)
