"""Latency of the web page over large models, in Chromium."""

import re
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

from benchmarks.datasets import BIOMEDICAL_CORPUS, MODERN_CHINESE_CORPUS, write_city, write_random_vectors
from benchmarks.harness import CaseContext, ResultTable, Row, register_case
from benchmarks.processes import build_jinlin_command
from jinlin import places, vectors, words

REQUEST_COUNT = 7
STARTUP_DELAY_SECONDS = 10
READING_DELAY_SECONDS = 5


def _build_workspace(context: CaseContext) -> dict[str, list[str]]:
    """Store the models, and return distinct URLs for each kind of request, so that no response is cached."""
    directory = context.work_directory
    city = write_city(directory, 5000 if context.quick else 100_000, seed=7)
    result = places.match(city.left, city.right)
    result.save(directory / "places")
    chinese_text = context.decompress_dataset(MODERN_CHINESE_CORPUS)
    lexicon = words.discover(chinese_text, dictionary=files("jieba") / "dict.txt")
    lexicon.save(directory / "words")
    vectors.import_vectors(write_random_vectors(directory / "random.bin", 200_000)).save(
        directory / "imported"
    )
    word_vectors = vectors.train(context.decompress_dataset(BIOMEDICAL_CORPUS), tokenized=True, epochs=1)
    word_vectors.save(directory / "trained")

    names = result.links["right_name"].drop_nulls()[:REQUEST_COUNT]
    pairs = result.to_review.select("left_id", "right_id").rows()[:REQUEST_COUNT]
    chinese_words = lexicon.table["word"][::1000][:REQUEST_COUNT]
    terms = list(word_vectors)[500::1000][:REQUEST_COUNT]
    numbers = range(1, REQUEST_COUNT + 1)
    return {
        "Places: search": [f"places?name=places&q={name[:3]}" for name in names],
        "Places: a pair explained": [
            f"places/pair?name=places&left={left}&right={right}" for left, right in pairs
        ],
        "Places: review": [f"places/review?name=places&left={left}&right={right}" for left, right in pairs],
        f"Words ({len(lexicon):,}): filter": [
            f"words?name=words&min_uses={number}&min_entropy={number / 10}" for number in numbers
        ],
        "Words: why": [f"words?name=words&word={word}" for word in chinese_words],
        "Vectors: neighbours": [f"vectors?name=imported&word=w{number}" for number in numbers],
        "Vectors: completion": [f"vectors/completions?name=imported&word=w{number}999" for number in numbers],
        "Vectors: with evidence": [f"vectors?name=trained&word={term}" for term in terms],
        "Articles: search": [f"articles?name=trained&q={term}" for term in terms],
        "Articles: ranked search": [f"articles?name=trained&mode=ranked&q={term}" for term in terms],
        "Vectors: search query": [f"vectors/query?name=trained&seeds={term}" for term in terms],
        "API: neighbours": [f"api/vectors/neighbors?name=imported&word=w{number}0" for number in numbers],
    }


@contextmanager
def _run_server(directory: Path) -> Iterator[str]:
    """Serve `directory` on a free loopback port, and yield the base URL."""
    command = list(map(str, build_jinlin_command("serve", directory, "--port", 0)))
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://\S+", server.stderr.readline())[0]
        finally:
            server.terminate()


def _time_request(send_request: Callable[[str], Any], url: str) -> float:
    """Return the milliseconds that `send_request(url)` takes."""
    start_time = time.perf_counter()
    assert send_request(url).ok, f"The request for {url} failed."
    return 1000 * (time.perf_counter() - start_time)


def _measure_row(page: Any, title: str, urls: list[str]) -> Row:
    def render_page(url: str) -> Any:
        response = page.goto(url)
        page.wait_for_selector(":is([data-figure], [data-map]):not([data-drawn])", state="detached")
        return response

    first_latency = _time_request(page.request.get, urls[0])
    time.sleep(READING_DELAY_SECONDS)  # The server preloads data while a user reads the first response.
    latencies = {
        "First response": first_latency,
        "Later responses": statistics.median(_time_request(page.request.get, url) for url in urls[1:]),
        "Whole page": statistics.median(_time_request(render_page, url) for url in urls[:3]),
    }
    return {"": title} | {heading: f"{latency:,.0f} ms" for heading, latency in latencies.items()}


def _measure_decisions(page: Any) -> Row:
    """Time each decision in the queue, from its request until the next pair has arrived."""
    latencies = []
    for _ in range(REQUEST_COUNT):
        page.goto("places/review?name=places")
        latencies.append(_time_request(page.request.post, page.get_attribute("#yes", "formaction")))
    first_latency, later_latency = latencies[0], statistics.median(latencies[1:])
    return {
        "": "Places: a decision",
        "First response": f"{first_latency:,.0f} ms",
        "Later responses": f"{later_latency:,.0f} ms",
        "Whole page": "",
    }


@register_case("page")
def measure_page_latency(context: CaseContext) -> ResultTable:
    from playwright.sync_api import sync_playwright

    urls_by_title = _build_workspace(context)
    with _run_server(context.work_directory) as base_url, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(
            base_url=base_url
        )
        time.sleep(STARTUP_DELAY_SECONDS)
        rows = [_measure_row(page, title, urls) for title, urls in urls_by_title.items()]
        rows.append(_measure_decisions(page))
    return ResultTable(
        "The page",
        "100,000 places a side; the words of `modern-10m` with jieba's dictionary; 200,000 vectors; and "
        "for evidence and articles, `biomedical-16m`. Requests begin 10 s after the server starts. A "
        "first response may open the model. Later responses are medians over different queries. A whole page "
        "is loaded in Chromium until its figures are drawn.",
        rows,
    )
