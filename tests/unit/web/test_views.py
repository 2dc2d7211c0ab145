import html
import re
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

from jinlin import places, vectors, words
from jinlin.web.app import create_app


def count_rows(response):
    return int(re.search(r"([\d,]+) found", response.text)[1].replace(",", ""))


def test_damaged_model_breaks_only_its_own_card(client, workspace):
    (workspace / "vectors" / "vectors.npy").write_bytes(b"")
    home = client.get("/")
    assert (home.status_code, home.text.count("is damaged")) == (200, 1)
    assert "is damaged" in client.get("/vectors?name=vectors").text
    assert client.get("/vectors?name=vectors-cbow").status_code == 200


def test_empty_workspace_says_how_to_begin(tmp_path):
    assert "Start from a file" in create_app(tmp_path).test_client().get("/first/words").text


def test_imported_vectors_show_the_cosine_and_escape_words(client, workspace, write):
    vectors.import_vectors(write("a.txt", "a 1 0\n<b> 1 1\nc 0 1\n")).save(workspace / "imported")
    page = client.get("/vectors?name=imported&word=a").text
    assert "0.707" in page
    assert "&lt;b&gt;</a>" in page
    assert "&lt;b&gt;" in client.get("/vectors/map?name=imported&word=a").json["data"][0]["text"]


def test_retrained_model_replaces_the_open_one(client, workspace):
    assert "Nearest to insulin" in client.get("/vectors?name=vectors&word=insulin").text
    vectors.train(["cat, dog, horse", "iron, gold, tin"] * 100, threads=1).save(workspace / "vectors")
    assert ">horse</a>" in client.get("/vectors?name=vectors&word=cat").text
    assert count_rows(client.get("/articles?name=vectors&q=gold")) == 100


@pytest.mark.parametrize(
    "query", ["青松便利店（民和路店）", "青松便利店 民和路", "青松便利店民和路店", "ＫＦＣ", "萬達", "A-7"]
)
def test_place_search_is_normalized_as_for_matching(client, workspace, query):
    table = pl.DataFrame(
        {"id": ["a-7", "b8", "c9"], "name": ["青松便利店(民和路店)", "Kfc 万达店", "白云面馆"]}
    )
    places.match(table, table).save(workspace / "small")
    assert count_rows(client.get("/places", query_string={"name": "small", "q": query})) == 1


@pytest.mark.parametrize("query", ["高老庄", "dna", "ＤＮＡ"])
def test_word_search_ignores_script_width_and_case(client, workspace, query):
    sentences = [
        f"{before}{word}{after}。"
        for word in ("高老莊", "DNA檢測")
        for before in "到去在往離說看問"
        for after in "上的了裏外是有來"
    ]
    words.discover(sentences, dictionary=["高老莊", "DNA檢測"]).save(workspace / "small")
    page = client.get("/words", query_string={"name": "small", "q": query}).text
    assert re.search(r'class="word"[^>]*>(高老莊|DNA檢測)<', page, re.IGNORECASE)


def test_two_servers_and_a_save_lose_no_decision(workspace):
    result = places.load(workspace / "places")
    pairs = result.link_summary.filter(status="match").select("left_id", "right_id").rows()[:8]
    apps = [create_app(workspace), create_app(workspace)]
    version = apps[0].extensions["jinlin"].workspace.get_entry("places").version

    def refuse_pairs(index):
        for left_id, right_id in pairs[index::2]:
            query = {"name": "places", "version": version, "left": left_id, "right": right_id, "label": "no"}
            assert apps[index].test_client().post("/places/decide", query_string=query).status_code == 303
            if index:
                result.save(workspace / "places")

    with ThreadPoolExecutor(2) as executor:
        list(executor.map(refuse_pairs, range(2)))
    for app in apps:
        assert "8 decided" in app.test_client().get("/places/review?name=places").text
    counts = places.load(workspace / "places").counts
    assert counts.matched < result.counts.matched
    assert f"Links: {counts.matched:,}." in apps[0].test_client().get("/").text


def test_moved_places_exclude_removed_ones(client, workspace):
    old = pl.DataFrame({"name": ["青松书店", "白云面馆"]})
    places.diff(old, old.head(1)).save(workspace / "months")
    assert [
        count_rows(client.get(f"/places?name=months&status={status}")) for status in ("moved", "removed")
    ] == [0, 1]


@pytest.mark.parametrize(
    "url",
    [
        "/places?name=places&box=1,2",
        "/places?name=words",
        "/places/pair?name=places&left=absent",
        "/places/review?name=places&left=absent",
        "/words?name=words&min_uses=nan&min_entropy=inf&page=-1&kind=absent&known=absent",
        "/words/export?name=words&format=absent",
        "/words/changes.csv?name=words",
        "/vectors?name=vectors&word=%22(&page=99999999999",
        "/vectors/query?name=vectors&seeds=absent&syntax=absent&known=1",
        "/articles?name=vectors&q=(a%20OR&like=absent",
        "/articles/article?name=vectors&id=absent",
        "/start/absent",
        "/start/match?left=1&right.path=words&right.crs=absent&absent.0=1&job=absent",
        "/start/train?text.path=data&text.encoding=absent",
    ],
)
def test_invalid_parameter_gives_a_message(client, url):
    response = client.get(url)
    assert response.status_code < 500
    assert re.search('role="alert">|data-error', html.unescape(response.text))
