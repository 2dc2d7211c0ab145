"""Vectors: neighbours with their map and evidence, the search query builder, two models, and analogies."""

import re
from typing import Any

from flask import Blueprint, Response, jsonify, render_template, request

from jinlin import vectors
from jinlin.core.messages import Message
from jinlin.io.export import write_table
from jinlin.plots.vectors import plot_word_map
from jinlin.services import literature
from jinlin.vectors import WordVectors
from jinlin.web.context import (
    get_request_integer,
    get_request_name,
    get_request_page,
    get_request_text,
    get_workspace,
)
from jinlin.web.helpers import run_query, send_download, send_figure

SENTENCES_PER_PAGE = 8
MAX_CANDIDATES = 100
AXES_PIXELS = 80
TABS = {
    "vectors.show_neighbors": Message("Neighbours"),
    "vectors.show_query_builder": Message("Search query"),
    "vectors.show_comparison": Message("Two models"),
    "vectors.show_analogy": Message("Analogies"),
}

blueprint = Blueprint("vectors", __name__, url_prefix="/vectors")


def open_vectors(name: str | None = None) -> WordVectors:
    """Return the model `name`, by default the requested one."""
    return get_workspace().open_model(name or get_request_name(), ["vectors"])  # type: ignore[no-any-return]


@blueprint.get("")
def show_neighbors() -> str:
    """Show the neighbours of `word`, and the sentences that hold it and any term `beside`."""
    space, word = open_vectors(), _get_request_word()
    neighbors, error = run_query(lambda: space.similar(word))
    terms = [term for term in (word, get_request_text("beside")) if term]
    page = get_request_page(SENTENCES_PER_PAGE)
    evidence, evidence_error = run_query(
        lambda: space.searcher.find_evidence(terms, top=page.size, offset=page.offset)
    )
    return _render_view(
        "vectors/neighbors.html",
        word=word,
        rows=[] if neighbors is None else neighbors.to_dicts(),
        error=error,
        note=None if error else space.resolve_term(word).note,
        spellings=getattr(error, "suggestions", ()),
        terms=terms,
        evidence=evidence,
        evidence_error=evidence_error,
        page=page._replace(total=evidence.sentence_count if evidence else 0),
    )


@blueprint.get("/map")
def get_map_figure() -> Response:
    width, height = (get_request_integer(side, 600, 200, 4000) - AXES_PIXELS for side in ("width", "height"))
    return send_figure(plot_word_map(vectors.project(open_vectors(), _get_request_word()), (width, height)))


@blueprint.get("/completions")
def get_completions() -> Response:
    vocabulary, prefix = open_vectors().words, get_request_text("word")
    return jsonify(
        vocabulary.find_completions(prefix) or vocabulary.find_completions(prefix.lower().replace(" ", "_"))
    )


@blueprint.get("/neighbours.csv")
def download_neighbors() -> Response:
    word = _get_request_word()
    return send_download(f"{word}.csv", lambda path: write_table(open_vectors().similar(word), path))


@blueprint.get("/query")
def show_query_builder() -> str:
    """Show the candidates for the `seeds`, and the query that has the seeds and each ticked `term`."""
    space = open_vectors()
    seed_text = request.args.get("seeds", request.args.get("word", ""))
    seeds = literature.split_seeds(seed_text)
    ticked_terms = [term for term in dict.fromkeys(request.args.getlist("term")) if term not in seeds]
    top = get_request_integer("top", 15, 1, MAX_CANDIDATES)
    candidates, seed_error = run_query(
        lambda: literature.list_candidates(space, tuple(seeds), top) if seeds else None
    )
    rows = [] if candidates is None else candidates.to_dicts()
    seed_by_word = {row["word"]: row["query"] for row in rows}
    terms = literature.arrange_terms(seeds, ticked_terms, seed_by_word)
    query, query_error = run_query(lambda: _build_query(space, terms) if terms else None)
    return _render_view(
        "vectors/query.html",
        seed_text=seed_text,
        rows=rows,
        top=top,
        max_top=MAX_CANDIDATES,
        ticked_terms=ticked_terms,
        unlisted_terms=[term for term in ticked_terms if term not in seed_by_word],
        seed_error=seed_error,
        query=query,
        query_error=query_error,
        local_query=query and (space.build_query(terms) if "syntax" in request.args else query).text,
        files=get_workspace().list_files(),
    )


@blueprint.get("/compare")
def show_comparison() -> str:
    other_names = [
        entry.name for entry in get_workspace().list_entries(["vectors"]) if entry.name != get_request_name()
    ]
    word = _get_request_word()
    sides: list[dict[str, Any]] = []
    for name in [get_request_name(), get_request_text("other") or other_names[0]] if other_names else []:
        neighbors, error = run_query(lambda: open_vectors(name).similar(word))  # noqa: B023 - it runs at once.
        sides.append(
            {"name": name, "rows": [] if neighbors is None else neighbors.to_dicts(), "error": error}
        )
    word_sets = [{row["word"] for row in side["rows"]} for side in sides]
    shared_words = set.intersection(*word_sets) if word_sets else set()
    return _render_view(
        "vectors/compare.html", word=word, other_names=other_names, sides=sides, shared_words=shared_words
    )


@blueprint.get("/analogy")
def show_analogy() -> str:
    space, terms = open_vectors(), list(map(get_request_text, "abc"))
    answers, error = run_query(lambda: space.analogy(terms[0], terms[1], terms[2]) if all(terms) else None)
    return _render_view(
        "vectors/analogy.html", rows=[] if answers is None else answers.to_dicts(), error=error
    )


def _render_view(template: str, **values: object) -> str:
    return render_template(
        template, tabs=TABS, vector_entries=get_workspace().list_entries(["vectors"]), **values
    )


def _get_request_word() -> str:
    return get_request_text("word") or next(iter(open_vectors()))


def _build_query(space: WordVectors, terms: list[str]) -> Any:
    known_file, known_ids = (
        get_request_text("known_file"),
        re.findall(r"[^\s,;，；]+", get_request_text("known")),
    )
    known = get_workspace().resolve_input(known_file) if known_file else known_ids or None
    return space.build_query(terms, syntax=request.args.get("syntax", "pubmed"), known=known)  # type: ignore[arg-type]
