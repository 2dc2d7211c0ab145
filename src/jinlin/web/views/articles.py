"""Articles: search the records that a model was trained on, read one, and download the results."""

from typing import Any

from flask import Blueprint, Response, render_template, request

from jinlin import pubmed
from jinlin.plots.vectors import plot_zipf
from jinlin.web.context import get_request_page, get_request_text, get_workspace
from jinlin.web.helpers import run_query, send_download, send_figure
from jinlin.web.views.vectors import open_vectors

ARTICLES_PER_PAGE = 10
SIMILAR_ARTICLE_COUNT = 8
MAX_RANKED_DOWNLOAD = 1000

blueprint = Blueprint("articles", __name__, url_prefix="/articles")


@blueprint.get("")
def show_articles() -> str:
    space, page = open_vectors(), get_request_page(ARTICLES_PER_PAGE)
    searcher, corpus_error = run_query(lambda: space.searcher)
    found, error = run_query(lambda: _search_records(page.size, page.offset)) if searcher else (None, None)
    page = get_request_page(ARTICLES_PER_PAGE, found.total if found else 0)
    if found and found.total and not found.hits:  # The requested page was past the last.
        found = _search_records(page.size, page.offset)
    return _render_view(
        "articles/search.html",
        space=space,
        corpus_error=corpus_error,
        found=found,
        error=error,
        page=page,
        mode=_get_request_mode(),
        max_ranked_download=MAX_RANKED_DOWNLOAD,
    )


@blueprint.get("/article")
def show_article() -> str:
    searcher, record_id = open_vectors().searcher, request.args["id"]
    article = searcher.get_article(record_id)
    similar, _ = run_query(lambda: searcher.search("", like=[record_id], top=SIMILAR_ARTICLE_COUNT))
    return _render_view(
        "articles/article.html",
        article=article,
        record_id=record_id,
        similar_hits=similar.hits if similar else [],
    )


@blueprint.get("/download/<any(ris, csv):export_format>")
def download_articles(export_format: str) -> Response:
    """Send the record `id`, or else the results: all of a Boolean search, or the best of a ranked one."""
    if "id" in request.args:
        articles = [open_vectors().searcher.get_article(request.args["id"])]
    else:
        top = MAX_RANKED_DOWNLOAD if _get_request_mode() == "ranked" else max(_search_records(1, 0).total, 1)
        articles = [hit.article for hit in _search_records(top, 0).hits]
    return send_download(f"articles.{export_format}", lambda path: pubmed.write_articles(articles, path))


@blueprint.get("/zipf")
def get_zipf_figure() -> Response:
    return send_figure(plot_zipf(open_vectors().corpus.words))


def _get_request_mode() -> Any:
    return "ranked" if request.args.get("mode") == "ranked" or "like" in request.args else "boolean"


def _search_records(top: int, offset: int) -> Any:
    query, like = get_request_text("q"), request.args.getlist("like")
    return open_vectors().searcher.search(query, mode=_get_request_mode(), like=like, top=top, offset=offset)


def _render_view(template: str, **values: object) -> str:
    space, query, mode = open_vectors(), get_request_text("q"), _get_request_mode()
    return render_template(
        template,
        vector_entries=get_workspace().list_entries(["vectors"]),
        find_spans=lambda text: (
            (run_query(lambda: space.searcher.find_spans(text, query, mode))[0] or []) if query else []
        ),
        **values,
    )
