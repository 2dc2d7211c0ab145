"""`jinlin serve`."""

import os
import sys
import webbrowser
from pathlib import Path
from typing import Annotated

import typer

from jinlin.cli import console


def serve_directory(
    directory: Annotated[
        Path, typer.Argument(metavar="DIR", help="The directory of models and results.")
    ] = Path(),
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8642,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    host_name: Annotated[list[str] | None, typer.Option(help="Another name under which to answer.")] = None,
    token: Annotated[
        str | None,
        typer.Option(
            envvar="JINLIN_TOKEN",
            help="The secret that requests need. Default: none on loopback, else random.",
        ),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open a browser, when run in a terminal.")] = True,
) -> None:
    """Serve a web page and a JSON API over the models and results in a directory."""
    from jinlin.web.server import Server

    server = Server(directory, host, port, host_name or (), token)
    console.print_status(f"Serving {directory} at {server.url} until you press Ctrl-C.")
    if not server.is_loopback:
        console.print_status(
            "Whoever has the token can read and write the directory. HTTP is not encrypted.", "yellow"
        )
    if browser and console.stderr.is_terminal and _has_desktop():
        webbrowser.open(server.url)
    server.run()


def _has_desktop() -> bool:
    """Without one, `webbrowser` would start a text browser in the server's own terminal."""
    return sys.platform != "linux" or bool(os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY"})
