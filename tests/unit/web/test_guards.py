import io
import mimetypes
import shutil

import pytest

from jinlin.web.app import create_app
from jinlin.web.errors import MAX_TEXT_BYTES, MAX_UPLOAD_BYTES

TOKEN = "correct-token"


def upload_file(client, name, **options):
    return client.post("/api/uploads", data={"file": (io.BytesIO(b"text"), name)}, **options)


@pytest.mark.parametrize("path", ["/", "/api/models"])
@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:8642", 200), ("[::1]:8642", 200), ("other.test", 400), ("192.0.2.1", 400)],
)
def test_only_loopback_names_are_answered(tmp_path, path, host, status):
    assert create_app(tmp_path).test_client().get(path, headers={"Host": host}).status_code == status


@pytest.mark.parametrize(
    "headers", [{"Origin": "http://other.test"}, {"Origin": "null"}, {"Sec-Fetch-Site": "cross-site"}]
)
def test_cross_site_writes_are_refused(tmp_path, headers):
    assert upload_file(create_app(tmp_path).test_client(), "a.txt", headers=headers).status_code == 403
    assert not (tmp_path / "uploads").exists()


def test_every_route_needs_the_token(tmp_path):
    app = create_app(tmp_path, token=TOKEN)
    client = app.test_client()
    for rule in app.url_map.iter_rules():
        if not rule.endpoint.endswith("static"):
            for method in rule.methods - {"HEAD", "OPTIONS"}:
                assert (
                    client.open(rule.rule, method=method, query_string={"token": "错误"}).status_code == 401
                ), rule


def test_token_is_accepted_in_a_header_and_exchanged_for_a_cookie(tmp_path):
    client = create_app(tmp_path, token=TOKEN).test_client()
    for scheme in ("Bearer", "token"):
        headers = {"Authorization": f"{scheme} {TOKEN}", "Host": "192.0.2.1:8642"}
        assert client.get("/api/models", headers=headers).status_code == 200
    assert client.get("/").status_code == 401
    response = client.get(f"/start/match?token={TOKEN}&links=many-to-one")
    assert response.location == "http://localhost/start/match?links=many-to-one"
    assert "HttpOnly" in response.headers["Set-Cookie"]
    assert client.get("/").status_code == 200


@pytest.mark.posix
def test_nothing_outside_the_workspace_is_read_or_written(client, workspace, tmp_path):
    outside = shutil.copytree(workspace / "words", tmp_path / "outside")
    (workspace / "link").symlink_to(outside)
    (workspace / "data" / "linked.txt").symlink_to(outside / "meta.json")
    for name in ("../outside", outside, "link", "a\0b", "a" * 300):
        assert client.get("/words", query_string={"name": name}).status_code == 404
        assert (
            client.post("/result/delete", query_string={"name": name}, data={"confirmed": 1}).status_code
            == 404
        )
    for path in ("../outside/meta.json", "data"):
        assert client.post("/api/jobs", json={"kind": "discover", "text": {"path": path}}).status_code == 404
    job = {"kind": "discover", "text": {"path": "data/reviews.txt"}, "output": "../new"}
    assert client.post("/api/jobs", json=job).json["field"] == "output"
    assert client.post("/result/rename?name=words", data={"new_name": "../new"}).status_code == 400
    upload_file(client, "../../a.txt")
    assert list(tmp_path.rglob("a.txt")) == [workspace / "uploads" / "a.txt"]


def test_size_limits_are_stated_and_kept(tmp_path):
    client = create_app(tmp_path).test_client()
    refused = upload_file(client, "a.txt", environ_overrides={"CONTENT_LENGTH": str(MAX_UPLOAD_BYTES + 1)})
    assert (refused.status_code, "2 GB" in refused.json["message"]) == (413, True)
    too_long = {"CONTENT_LENGTH": str(MAX_TEXT_BYTES + 1)}
    assert client.post("/api/words/cut", json={}, environ_overrides=too_long).status_code == 413


def test_scripts_keep_their_media_type_when_the_system_maps_them_to_text(tmp_path):
    mimetypes.add_type("text/plain", ".js")
    client = create_app(tmp_path).test_client()
    for path in ("/static/page.js", "/plotly.js"):
        with client.get(path) as response:
            assert response.mimetype == "text/javascript"
