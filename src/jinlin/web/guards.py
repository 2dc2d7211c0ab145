"""Access control for the page and the API: host names, cross-site writes, the token and response headers."""

import ipaddress
import secrets
from collections.abc import Collection
from functools import partial
from urllib.parse import urlencode, urlsplit

from flask import Flask, redirect, request
from werkzeug import Response
from werkzeug.exceptions import BadRequest, Forbidden, Unauthorized

from jinlin.core.messages import Message

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
# plotly styles its figures inline.
CONTENT_SECURITY_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
)


def install_guards(app: Flask, host_names: Collection[str], token: str | None) -> None:
    """Guard every route of `app`.

    Args:
        app: The application.
        host_names: The names, besides loopback's, that a request's Host header may have.
        token: The secret that each request must present, or None to require none.
    """
    allowed_names = {*LOOPBACK_NAMES, *map(str.lower, host_names)}
    app.before_request(partial(_check_host, allowed_names, allows_ip_addresses=token is not None))
    app.before_request(_check_origin)
    if token is not None:
        app.before_request(partial(_check_token, token))
    app.after_request(_add_security_headers)


def parse_ip_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    """Return `host` as an IP address, or None if it is a name."""
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _check_host(allowed_names: set[str], allows_ip_addresses: bool) -> None:
    # This stops DNS rebinding. Flask's TRUSTED_HOSTS cannot name an IPv6 address.
    name = urlsplit(f"//{request.host}").hostname or ""
    if name not in allowed_names and not (allows_ip_addresses and parse_ip_address(name)):
        raise BadRequest(Message("This page is not served under that host name."))  # type: ignore[arg-type]


def _check_origin() -> None:
    if request.method in ("GET", "HEAD"):
        return
    is_cross_site = request.headers.get("Sec-Fetch-Site") not in (None, "same-origin", "none")
    if is_cross_site or (request.origin and urlsplit(request.origin).netloc != request.host):
        raise Forbidden(Message("Another site sent this request, so it was refused."))  # type: ignore[arg-type]


def _check_token(token: str) -> Response | None:
    """Accept the token in the Authorization header, the query or a cookie. A page's query sets the cookie."""
    # Cookies ignore ports, so each server on a host needs a cookie name of its own.
    cookie_name = f"jinlin-token-{request.environ['SERVER_PORT']}"

    def is_valid(candidate: str | None) -> bool:
        return secrets.compare_digest((candidate or "").encode(), token.encode())

    if is_valid(request.args.get("token")):
        if request.method != "GET" or request.path.startswith("/api/"):
            return None
        query = urlencode([item for item in request.args.items(multi=True) if item[0] != "token"])
        response = redirect(f"{request.base_url}?{query}".removesuffix("?"))
        response.set_cookie(cookie_name, token, httponly=True, samesite="Lax")
        return response
    header_token = request.authorization.token if request.authorization else None
    is_static_file = (request.endpoint or "").endswith("static")
    if is_static_file or is_valid(header_token) or is_valid(request.cookies.get(cookie_name)):
        return None
    raise Unauthorized(Message("This server needs the token that it printed when it started."))  # type: ignore[arg-type]


def _add_security_headers(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = CONTENT_SECURITY_POLICY
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Referrer-Policy"] = "same-origin"
    response.headers.setdefault("Cache-Control", "no-store")
    return response
