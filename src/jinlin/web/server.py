"""Serve the application with waitress."""

import errno
import html
import logging
import re
import secrets
import socket
from collections.abc import Sequence
from pathlib import Path
from threading import Thread
from typing import Any
from urllib.parse import urlencode

from waitress import create_server

from jinlin.core.errors import InputError
from jinlin.core.translation import load_catalog
from jinlin.web.app import create_app
from jinlin.web.errors import MAX_UPLOAD_BYTES
from jinlin.web.guards import parse_ip_address

THREAD_COUNT = 8
MIN_TOKEN_LENGTH = 8


class Server:
    """A server that is bound, and answers once `run` is called.

    Args:
        directory: The workspace.
        host: The address or name to listen on.
        port: The port. 0 takes any free one.
        host_names: Further names under which to answer.
        token: The secret that requests must present. Off loopback, a random one is the default.

    Raises:
        InputError: `directory` is not a directory, `token` is too short, or the address cannot be bound.
    """

    def __init__(
        self,
        directory: Path,
        host: str = "127.0.0.1",
        port: int = 0,
        host_names: Sequence[str] = (),
        token: str | None = None,
    ) -> None:
        if not directory.is_dir():
            raise InputError(
                "{path} is not a directory", "Name the directory that holds your results.", path=directory
            )
        if token is not None and len(token) < MIN_TOKEN_LENGTH:
            raise InputError(
                "The token is too short",
                "Give {@token} at least {length} characters.",
                length=MIN_TOKEN_LENGTH,
            )
        listener = _bind_socket(host, port)
        bound_host, self.port = listener.getsockname()[:2]
        address = parse_ip_address(bound_host)
        self.is_loopback = bool(address and address.is_loopback)
        self.token = token or (None if self.is_loopback else secrets.token_hex(24))
        # A browser cannot open the wildcard address.
        self.host = socket.gethostname() if address and address.is_unspecified else host
        self.app = create_app(directory, [self.host, *host_names], self.token)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        self._server: Any = create_server(
            self.app, sockets=[listener], threads=THREAD_COUNT, max_request_body_size=MAX_UPLOAD_BYTES
        )

    @property
    def url(self) -> str:
        """The home page's URL, with the token if one is required."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"http://{host}:{self.port}/" + (f"?{urlencode({'token': self.token})}" if self.token else "")

    def run(self, warm: bool = True) -> None:
        """Answer requests until `KeyboardInterrupt` or `SystemExit`, then interrupt the active jobs.

        Args:
            warm: Open models in the background, before they are requested.
        """
        if warm:
            Thread(target=self._warm_pages, daemon=True).start()
        try:
            self._server.run()
        finally:
            self.close()

    def close(self) -> None:
        """Stop listening, and interrupt the active jobs."""
        self._server.close()
        self.app.extensions["jinlin"].jobs.close()

    def _warm_pages(self) -> None:
        """Compile the templates and open each section's first model, so that first answers are fast."""
        load_catalog("zh")
        for name in self.app.jinja_loader.list_templates() if self.app.jinja_loader else ():
            self.app.jinja_env.get_template(name)
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        client = self.app.test_client()
        for section in ("places", "words", "vectors", "articles"):
            page = client.get(f"/first/{section}", headers=headers, follow_redirects=True).text
            for figure_url in re.findall(r'data-figure="([^"]+)"', page):  # plotly's first figure is slow.
                client.get(html.unescape(figure_url), headers=headers)


def _bind_socket(host: str, port: int) -> socket.socket:
    # waitress would set SO_REUSEADDR before binding, with which Windows lets two servers share a port.
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except (OSError, ValueError, TypeError) as error:
        if getattr(error, "errno", None) in (errno.EADDRINUSE, errno.EACCES):
            raise InputError(
                "Port {port} is in use or reserved", "Give another {@port}.", port=port
            ) from error
        raise InputError(
            "Cannot listen on {host}, port {port}", "Check {@host} and {@port}.", host=host, port=port
        ) from error
