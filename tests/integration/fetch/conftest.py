"""A loopback server that stands in for a service, and a clock that skips the waits."""

import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest

from jinlin.core import http

KEY = "s3cret-key"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query or self.rfile.read(int(self.headers["Content-Length"])).decode()))
        self.server.calls.append((url.path, query))
        self.server.times.append(http.time.monotonic())
        body, status = self.server.answer(url.path, query), 200
        length = len(body.encode())
        fault = self.server.faults.get(len(self.server.calls))
        if callable(fault):
            fault()
        elif fault == "cut":
            body = body[: len(body) // 2]
        elif fault:
            status, body = fault
            length = len(body.encode())
        self.send_response(status)
        self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(body.encode())

    do_POST = do_GET  # noqa: N815

    def log_message(self, *_):
        pass


@pytest.fixture
def service(monkeypatch):
    """Set `answer(path, query)`, and `faults` by call number: "cut", a function, or a status and a body."""
    waits = []
    clock = SimpleNamespace(sleep=waits.append, monotonic=lambda: time.monotonic() + sum(waits))
    monkeypatch.setattr(http, "time", clock)
    for variable in ("AMAP_KEY", "BAIDU_AK", "NCBI_API_KEY"):
        monkeypatch.setenv(variable, KEY)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.calls, server.times, server.faults, server.key = [], [], {}, KEY
        server.url = f"http://127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()
