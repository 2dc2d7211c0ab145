import re
import signal
import socket
import subprocess
import sys

import httpx
import pytest

from jinlin import InputError
from jinlin.web.server import Server


def test_port_in_use_is_refused(run, tmp_path):
    server = Server(tmp_path)
    try:
        assert (
            "is in use or reserved. Give another --port."
            in run("serve", tmp_path, "--port", server.port, code=2).err
        )
    finally:
        server.close()


def test_token_is_generated_off_loopback_only(tmp_path, monkeypatch):
    class NetworkSocket(socket.socket):
        """Reports a network address, although it is bound to loopback."""

        def getsockname(self):
            return "192.0.2.1", super().getsockname()[1]

    local = Server(tmp_path, "localhost")
    listener = NetworkSocket()
    listener.bind(("127.0.0.1", 0))
    monkeypatch.setattr(socket, "create_server", lambda *arguments, **options: listener)
    remote = Server(tmp_path, "lab.test")
    for server in (local, remote):
        server.close()
    assert local.url == f"http://localhost:{local.port}/"
    assert re.fullmatch(r"http://lab\.test:\d+/\?token=[0-9a-f]{48}", remote.url)
    assert [server.app.test_client().get("/").status_code for server in (local, remote)] == [200, 401]
    with pytest.raises(InputError, match="too short"):
        Server(tmp_path, token="")


@pytest.mark.posix
def test_sigterm_stops_the_server_and_its_job_in_one_line(demo, tmp_path, monkeypatch):
    workspace, temporary_directory = tmp_path / "work", tmp_path / "tmp"
    workspace.mkdir()
    temporary_directory.mkdir()
    (workspace / "a.xml.gz").write_bytes((demo / "data" / "abstracts.xml.gz").read_bytes())
    monkeypatch.setenv("TMPDIR", str(temporary_directory))
    command = [sys.executable, "-m", "jinlin", "serve", workspace, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = re.search(r"http://\S+", process.stderr.readline())[0]
            with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
                job = client.post(
                    "api/jobs", json={"kind": "train", "text": {"path": "a.xml.gz"}, "bootstrap": 50}
                ).json()
                while job["stage"] is None:
                    job = client.get(f"api/jobs/{job['id']}").json()
                    assert job["state"] in ("queued", "running")
        finally:
            process.send_signal(signal.SIGTERM)
        assert process.stderr.read() == "Terminated.\n"
    assert not list(temporary_directory.iterdir())
    assert sorted(path.name for path in workspace.iterdir()) == [".jinlin", "a.xml.gz"]
    assert '"interrupted"' in next(workspace.rglob("*.json")).read_text(encoding="utf-8")
