import io
import time

import jsonschema
import pytest
from openapi_spec_validator import validate

from jinlin import places, vectors, words


@pytest.fixture
def call(client):
    """Call a documented operation, and check its request and its response against the description."""
    description = client.get("/api/openapi.json").json

    def check_content(value, documented):
        schema = documented["content"]["application/json"]["schema"]
        jsonschema.validate(value, schema | {"components": description["components"]})

    def call_operation(method, route, status=200, job_id="", **options):
        operation = description["paths"][route][method]
        response = client.open(route.format(job_id=job_id), method=method, **options)
        assert response.status_code == status, response.text
        if status < 400 and "json" in options:
            check_content(options["json"], operation["requestBody"])
        if status < 400 and "query_string" in options:
            assert options["query_string"].keys() <= {
                parameter["name"] for parameter in operation["parameters"]
            }
        if status != 204:
            check_content(response.json, operation["responses"][str(status)])
        return response.get_json(silent=True)

    return call_operation


def wait_for_job(call, job):
    deadline = time.monotonic() + 120
    while job["state"] in ("queued", "running") and time.monotonic() < deadline:
        time.sleep(0.02)
        job = call("get", "/api/jobs/{job_id}", job_id=job["id"])
    return job


def test_description_is_valid_and_covers_every_route(client):
    description = client.get("/api/openapi.json").json
    validate(description)
    rules = {rule.rule for rule in client.application.url_map.iter_rules() if rule.rule.startswith("/api/")}
    documented = {path.replace("{", "<").replace("}", ">") for path in description["paths"]}
    assert rules == documented | {"/api/openapi.json"}


def test_uploaded_table_is_indexed_and_looked_up(call, workspace):
    table = (workspace / "data" / "amap.csv").read_bytes()
    path = call("post", "/api/uploads", 201, data={"file": (io.BytesIO(table), "参照.csv")})["path"]
    job = call(
        "post", "/api/jobs", 202, json={"kind": "index", "table": {"path": path}, "output": "reference"}
    )
    assert wait_for_job(call, job)["output"] == "reference"
    assert {"name": "reference", "kind": "places-index", "error": None} in call("get", "/api/models")[
        "models"
    ]

    record = places.read(workspace / path).frame.drop_nulls("lng").row(7, named=True)
    rows = [{key: record[key] for key in ("name", "address", "lng", "lat")}, {"name": "不存在的地方"}]
    links = call("post", "/api/places/lookup", json={"name": "reference", "rows": rows})["links"]
    assert [link["right_id"] for link in links] == [record["id"], None]

    assert call("post", "/api/jobs/{job_id}/cancel", job_id=job["id"])["state"] == "succeeded"
    call("delete", "/api/jobs/{job_id}", 204, job_id=job["id"])
    assert call("get", "/api/jobs") == {"jobs": []}


def test_failed_job_names_its_field(call):
    left = {"path": "data/amap.csv", "columns": {"name": "absent"}}
    job = call(
        "post", "/api/jobs", 202, json={"kind": "match", "left": left, "right": {"path": "data/baidu.csv"}}
    )
    assert wait_for_job(call, job)["error"]["field"] == "left.columns"


def test_cutting_equals_the_library(call, workspace):
    lexicon, text = words.load(workspace / "words"), "高速公路😀上的 5G基站"
    for mode in ("default", "search"):
        tokens = call("post", "/api/words/cut", json={"name": "words", "text": text, "mode": mode})["tokens"]
        assert [tuple(token.values()) for token in tokens] == list(lexicon.tokenize(text, mode=mode))
    keywords = call("post", "/api/words/keywords", json={"name": "words", "text": text, "top": 2})["keywords"]
    assert [keyword["word"] for keyword in keywords] == lexicon.extract_keywords(text, top=2)


def test_neighbors_and_search_equal_the_library(call, workspace):
    space = vectors.load(workspace / "vectors")
    query = {"name": "vectors", "word": ["insulin", "asthma"], "negative": "cough", "top": 5}
    expected = space.similar(["insulin", "asthma"], 5, negative=["cough"])
    assert call("get", "/api/vectors/neighbors", query_string=query)["neighbors"] == expected.to_dicts()
    for mode in ("boolean", "ranked"):
        query = {"name": "vectors", "query": "insulin", "mode": mode, "top": 3}
        records = call("get", "/api/vectors/search", query_string=query)["records"]
        assert [record["id"] for record in records] == space.search("insulin", mode=mode, top=3)[
            "id"
        ].to_list()


@pytest.mark.parametrize(
    ("method", "route", "options", "status", "field"),
    [
        ("post", "/api/words/cut", {"json": {"name": "words"}}, 400, "text"),
        ("post", "/api/words/cut", {"json": {"name": "words", "text": "", "mod": "search"}}, 400, "mod"),
        ("post", "/api/words/cut", {"data": "not JSON"}, 400, None),
        ("post", "/api/words/cut", {"json": {"name": "absent", "text": ""}}, 404, "name"),
        ("post", "/api/words/cut", {"json": {"name": "vectors", "text": ""}}, 400, "name"),
        (
            "get",
            "/api/vectors/neighbors",
            {"query_string": {"name": "vectors", "word": "a", "top": 0}},
            400,
            "top",
        ),
        ("post", "/api/jobs", {"json": {"kind": "match", "left": {"crs": "mars"}}}, 400, "left.crs"),
        ("post", "/api/jobs", {"json": {"kind": "match"}}, 400, "left.path"),
        ("post", "/api/uploads", {}, 400, "file"),
        ("get", "/api/jobs/{job_id}", {"job_id": "absent"}, 404, None),
    ],
)
def test_invalid_request_names_its_field(call, method, route, options, status, field):
    assert call(method, route, status, **options)["field"] == field
