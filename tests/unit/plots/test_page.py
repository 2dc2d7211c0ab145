"""Offline HTML pages and the shared theme."""

from lxml import html

from jinlin.plots import theme, write_figures

MARKUP = '</script><a href="x">链接</a>'


def test_page_embeds_scripts_and_keeps_markup_as_text(tmp_path):
    write_figures(tmp_path / "page.html", MARKUP, [theme.create_figure(MARKUP), theme.create_figure()])
    page = html.fromstring((tmp_path / "page.html").read_text(encoding="utf-8"))
    assert page.findtext(".//h1") == MARKUP
    assert len(page.findall(".//figure")) == 2
    assert page.xpath("//a | //script[@src]") == []


def test_figure_escapes_titles():
    layout = theme.create_figure("<b>", x="a & b", y="<i>").layout
    titles = layout.title.text, layout.xaxis.title.text, layout.yaxis.title.text
    assert titles == ("&lt;b&gt;", "a &amp; b", "&lt;i&gt;")
