"""Words: the ranked list and its review, exports, rising words, and cutting text."""

import math
from typing import Any

import polars as pl
from flask import Blueprint, Response, abort, redirect, render_template, request, url_for
from werkzeug import Response as BaseResponse

from jinlin import words
from jinlin.core.messages import Message
from jinlin.io.export import write_table
from jinlin.services import words as service
from jinlin.web.context import (
    get_request_integer,
    get_request_name,
    get_request_page,
    get_request_text,
    get_workspace,
)
from jinlin.web.helpers import build_url, redirect_back, run_query, send_download

ROWS_PER_PAGE = 20
MAX_LISTED_WORDS = 50
MAX_TOP = 10**9
SUFFIX_BY_FORMAT = {"jieba": ".txt", "ik": ".dic", "rime": ".dict.yaml", "csv": ".csv"}
DECISIONS = {"accept": True, "reject": False, "none": None}
UNEXPORTED_KIND_REASON = Message(
    "Phrases, fragments, quantities and Latin words are exported only if you accept them"
)
THRESHOLD_LABELS = {
    "min_uses": Message("Uses"),
    "min_count": Message("Frequency"),
    "min_entropy": Message("Entropy"),
    "min_solidity": Message("Solidity"),
}
KIND_LABELS = {
    "word": Message("Word"),
    "name": Message("Proper name"),
    "mixed": Message("Mixed script"),
    "term": Message("Term"),
    "dictionary": Message("From the dictionary"),
    "phrase": Message("Phrase"),
    "fragment": Message("Fragment"),
    "quantity": Message("Quantity"),
    "latin": Message("Latin letters"),
}
TABS = {
    "words.show_words": Message("Word list"),
    "words.show_export": Message("Export"),
    "words.show_changes": Message("Rising words"),
    "words.show_cutter": Message("Cut text"),
}

blueprint = Blueprint("words", __name__, url_prefix="/words")


@blueprint.get("")
def show_words() -> str:
    """Show a page of the list, and explain the selected `word`."""
    lexicon, word_filter = _open_lexicon(), _get_word_filter()
    selected, error = run_query(_select_words)
    rows = lexicon.table.clear() if selected is None else selected
    page = get_request_page(ROWS_PER_PAGE, rows.height)
    word = get_request_text("word") or next(iter(rows["word"].slice(page.offset, 1)), "")
    explanation, explanation_error = run_query(lambda: service.explain_word(lexicon, word) if word else None)
    decisions = list(lexicon.read_decisions().values())
    return _render_view(
        "words/list.html",
        word_filter=word_filter,
        histograms=service.compute_histograms(lexicon),
        rows=rows.slice(page.offset, page.size).to_dicts(),
        page=page,
        error=error,
        word=word,
        moves=_find_moves(rows["word"], word),
        explanation=explanation,
        summary=explanation_error or (explanation and _label_kind(explanation.summary)),
        accepted_count=decisions.count(True),
        rejected_count=decisions.count(False),
    )


@blueprint.post("/decide")
def record_decision() -> BaseResponse:
    """Record the decision `label` for the word `target`, and return to the list with the other parameters."""
    label = request.args["label"]
    _open_lexicon().record_decisions(
        {request.args["target"]: DECISIONS[label] if label in DECISIONS else abort(400)}
    )
    return redirect(build_url(".show_words", target=None, label=None), 303)


@blueprint.get("/export")
def show_export() -> str:
    export_format: Any = request.args.get("format", "jieba")
    rows = _select_exported_words()
    plan, omitted = None, dict.fromkeys(_list_unexported_words().to_list(), UNEXPORTED_KIND_REASON)
    if export_format != "csv":
        plan = words.plan_export(rows, export_format, keep_latin=_keeps_latin(export_format))
    selected_count = rows.height + len(omitted)
    text_name, field = get_request_text("text"), get_request_text("field") or None
    check, check_error = run_query(
        lambda: (
            service.check_entries(get_workspace(), plan.entries, text_name, field)
            if plan and text_name and export_format == "jieba"
            else None
        )
    )
    return _render_view(
        "words/export.html",
        word_filter=_get_word_filter(),
        format=export_format,
        selected_count=selected_count,
        entry_count=plan.entry_count if plan else rows.height,
        omitted=(plan.omitted if plan else {}) | omitted,
        entries=plan.entries if plan else rows["word"].head(MAX_LISTED_WORDS + 1).to_list(),
        max_listed=MAX_LISTED_WORDS,
        check=check,
        check_error=check_error,
    )


@blueprint.get("/download/<any(jieba, ik, rime, csv):export_format>")
def download_words(export_format: Any) -> Response:
    rows = _select_exported_words()
    name = get_request_name() + SUFFIX_BY_FORMAT[export_format]
    if export_format == "csv":
        return send_download(name, lambda path: write_table(rows, path))
    return send_download(
        name, lambda path: words.export(rows, path, export_format, keep_latin=_keeps_latin(export_format))
    )


@blueprint.get("/changes")
def show_changes() -> str:
    """Show the words whose frequency differs from that in the lexicon `old`."""
    other_names = _list_other_lexicons()
    changes, error = run_query(_select_changes) if other_names else (None, None)
    page = get_request_page(ROWS_PER_PAGE, 0 if changes is None else changes.height)
    rows = [] if changes is None else changes.slice(page.offset, page.size).to_dicts()
    return _render_view("words/changes.html", other_names=other_names, rows=rows, page=page, error=error)


@blueprint.get("/changes.csv")
def download_changes() -> Response:
    return send_download(
        f"{get_request_name()}-changes.csv", lambda path: write_table(_select_changes(), path)
    )


@blueprint.get("/cut")
def show_cutter() -> str:
    _open_lexicon()
    corrections = service.read_corrections(get_workspace().resolve_path(get_request_name()))
    page = get_request_page(ROWS_PER_PAGE, len(corrections))
    return _render_view(
        "words/cut.html",
        corrections=corrections[::-1][page.offset : page.offset + page.size],
        page=page,
        corrections_name=f"{get_request_name()}/{service.CORRECTIONS_FILE}",
    )


@blueprint.post("/corrections/<any(save, remove):operation>")
def update_correction(operation: str) -> BaseResponse:
    _open_lexicon()
    service.update_correction(
        get_workspace().resolve_path(get_request_name()), request.form["sentence"], operation == "save"
    )
    return redirect_back(url_for(".show_cutter", name=get_request_name()))


def _open_lexicon() -> words.Lexicon:
    return get_workspace().open_model(get_request_name(), ["words"])  # type: ignore[no-any-return]


def _render_view(template: str, **values: object) -> str:
    return render_template(
        template,
        tabs=TABS,
        lexicon_entries=get_workspace().list_entries(["words"]),
        files=get_workspace().list_files(),
        threshold_labels=THRESHOLD_LABELS,
        kind_labels=KIND_LABELS,
        **values,
    )


def _get_word_filter() -> service.WordFilter:
    thresholds = {name: max(request.args.get(name, 0.0, type=float), 0) for name in THRESHOLD_LABELS}
    thresholds = {name: value if math.isfinite(value) else 0 for name, value in thresholds.items()}
    containing, known, kind, decision = map(get_request_text, ("q", "known", "kind", "decision"))
    return service.WordFilter(containing, known, kind, decision, thresholds)


def _select_words() -> pl.DataFrame:
    return service.select_words(get_workspace(), _open_lexicon(), _get_word_filter())


def _select_exported_words() -> pl.DataFrame:
    rows = service.select_words(get_workspace(), _open_lexicon(), _get_word_filter(), for_export=True)
    return rows.head(get_request_integer("top", MAX_TOP, 1, MAX_TOP))


def _list_unexported_words() -> pl.Series:
    """Return the words that the list shows, and that an export leaves out because of their kind."""
    exportable = service.select_words(get_workspace(), _open_lexicon(), _get_word_filter(), for_export=True)
    listed = _select_words().filter(pl.col("decision").ne_missing("reject"))
    return listed.join(exportable, on="word", how="anti", maintain_order="left")["word"]


def _keeps_latin(export_format: str) -> bool:
    return export_format == "jieba" and "keep_latin" in request.args


def _label_kind(message: Message) -> Message:
    """Return `message` with its value `kind`, a stored name, replaced by the label that the list shows."""
    if (kind := message.values.get("kind")) not in KIND_LABELS:
        return message
    return Message(message.template, **message.values | {"kind": KIND_LABELS[str(kind)]})


def _find_moves(listed_words: pl.Series, word: str) -> dict[str, dict[str, object]]:
    """Return the URL changes that select the `previous` and the `next` of `listed_words` around `word`."""
    index = listed_words.index_of(word)
    neighbors = {} if index is None else {"previous": index - 1, "next": index + 1}
    return {
        direction: {"word": listed_words[neighbor], "page": neighbor // ROWS_PER_PAGE + 1}
        for direction, neighbor in neighbors.items()
        if 0 <= neighbor < len(listed_words)
    }


def _list_other_lexicons() -> list[str]:
    return [
        entry.name for entry in get_workspace().list_entries(["words"]) if entry.name != get_request_name()
    ]


def _select_changes() -> pl.DataFrame:
    old_name = get_request_text("old") or next(iter(_list_other_lexicons()), "")
    changes = service.compare_lexicons(get_workspace().open_model(old_name, ["words"]), _open_lexicon())
    change = get_request_text("change")
    return changes.filter(pl.col("change").is_in([change] if change else ["new", "rose"]))
