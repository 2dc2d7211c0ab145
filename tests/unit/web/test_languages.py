import re

import fastexcel
import lxml.html
import polars as pl
import pytest

from jinlin import places

CHINESE = {"Accept-Language": "fr, zh-CN;q=0.9, en;q=0.5"}
# Product names, formats, and the demo's own file, model and column names.
UNTRANSLATED_PATTERN = re.compile(
    r"\S+\.(csv|txt|gz|html)\S*|\b[a-z]+=\S+|\b(absent|addr|\w+-match|\w+-train|merge|teach|lung|pulmonary|heart|sig|skip|data|work|places\S*|words|vectors\S*|jinlin|jieba|utf|gb|big5hkscs|cp|id|name|address"
    r"|phone|tel|lng|lat|location|uid|type|tag|fatigue|insulin|tiredness|children|gram|skipgram|word2vec)\b"
)


def list_english_words(html):
    """Return the lower-case words of the page's own text. Data is marked `translate="no"`."""
    document = lxml.html.fromstring(html)
    for element in document.xpath('//*[@translate="no"] | //script | //style | //option[@value=text()]'):
        element.drop_tree()
    text = " ".join([*document.itertext(), *document.xpath("//@placeholder | //@title | //@aria-label")])
    return re.findall(r"\b[a-z]{3,}\b", UNTRANSLATED_PATTERN.sub("", text))


@pytest.mark.parametrize(
    "urls",
    [
        [
            "/",
            "/absent",
            "/result?name=places",
            "/words?name=absent",
            "/start/train?text.path=data/abstracts.xml.gz&min_count=0",
        ],
        [
            "/start/match?left.path=data/baidu.csv&right.path=data/amap.csv&right.encoding=utf-16",
            "/start/merge",
            "/start/teach",
        ],
        [
            f"/places?name=places&status={status}"
            for status in ("match", "review", "left_only", "right_only", "set_aside")
        ],
        [
            f"/places/{view}?name=places"
            for view in ("review", "history", "duplicates", "audit", "summary", "download/html")
        ],
        [f"/words{view}?name=words" for view in ("", "/export", "/changes", "/cut")]
        + ["/words?name=words&word=务态"],
        [f"/vectors{view}?name=vectors&word=fatigue" for view in ("", "/query", "/compare", "/analogy")],
        ["/articles?name=vectors&q=insulin", "/articles?name=vectors&q=(insulin"],
    ],
)
def test_pages_have_no_english_text_in_chinese(client, urls):
    for url in urls:
        assert list_english_words(client.get(url, headers=CHINESE).text) == [], url


def test_explanations_are_translated(client, workspace):
    for left_id, right_id in (
        places.load(workspace / "places").pairs.select("left_id", "right_id")[::300].rows()
    ):
        query = {"name": "places", "left": left_id, "right": right_id}
        assert list_english_words(client.get("/places/pair", query_string=query, headers=CHINESE).text) == []


def test_workbook_is_translated_and_csv_is_not(client):
    workbook = fastexcel.read_excel(client.get("/places/download/xlsx?name=places", headers=CHINESE).data)
    assert not any(name.isascii() for name in workbook.sheet_names)
    assert (
        not workbook.load_sheet(0)
        .to_polars()
        .select(pl.any_horizontal(pl.col(pl.String).str.contains("same name").any()))
        .item()
    )
    chinese_csv, english_csv = (
        client.get("/places/download/csv?name=places", headers=headers).data for headers in (CHINESE, {})
    )
    assert chinese_csv == english_csv


def test_api_error_follows_the_language(client):
    response = client.post("/api/words/cut", json={"name": "absent", "text": ""}, headers=CHINESE)
    assert response.json["message"] == "这里没有名为 absent 的模型或结果。"
