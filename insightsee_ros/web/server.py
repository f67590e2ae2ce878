"""The web server of our pages, and the guards that keep other sites and other people out."""

import hmac
import ipaddress
import logging
import secrets
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from flask import Flask, Response, abort, request
from pydantic import ValidationError
from waitress.server import create_server
from werkzeug.exceptions import HTTPException

from insightsee_ros.core import Failure, Incomplete, InputError, SettingsError

_SHARED = Path(__file__).with_name("page")
_TYPES = {".js": "text/javascript", ".css": "text/css"}  # the system's own table may lack these, or be wrong
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_STATUS_CODES = {SettingsError: 422, Failure: 422, Incomplete: 507, OSError: 507}
_THREADS = 16  # each browser opens up to six connections, which may wait for thumbnails or for an absent node


def page_app(folder: Path) -> Flask:
    """It serves the folder's index.html, and its scripts and styles beside the shared ones."""
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = 50_000_000
    code = {file.name: file for file in (*_SHARED.iterdir(), *folder.iterdir()) if file.suffix in _TYPES}

    @app.get("/")
    def page() -> Response:
        return Response((folder / "index.html").read_bytes(), mimetype="text/html")

    @app.get("/page/<name>")
    def page_code(name: str) -> Response:
        file = code.get(name) or abort(404)
        return Response(file.read_bytes(), mimetype=_TYPES[file.suffix])

    for kind, status in _STATUS_CODES.items():
        app.register_error_handler(kind, lambda error, status=status: text_response(error, status))
    app.register_error_handler(ValidationError, lambda _: text_response("The request is not one of this page.", 400))
    app.register_error_handler(HTTPException, lambda error: text_response(error.description, error.code))
    return app


def text_response(message: Any, status: int) -> Response:
    return Response(str(message).encode(errors="replace"), status, mimetype="text/plain")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def guarded(app: Flask, *, token: str, loopback_only: bool) -> Flask:
    """The token is in each address rather than in a cookie, which a browser would send to every port of the host."""

    @app.before_request
    def check() -> None:
        # Any port is allowed, because an SSH tunnel may use another. Another name would be DNS rebinding.
        if loopback_only and not is_loopback(urlsplit(request.host_url).hostname or ""):
            abort(403, "This page answers only under the names localhost and 127.0.0.1.")
        if (origin := request.origin) is not None and origin.partition("://")[2] != request.host:
            abort(403, "Requests from other sites are refused.")
        if request.endpoint != "page" and request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site"):
            abort(403, "Requests from other sites are refused.")
        given = request.args.get("token", "").encode(errors="replace")
        if request.endpoint != "page_code" and not hmac.compare_digest(given, token.encode()):
            abort(403, "The token is missing or wrong. Open the whole address that the command printed.")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    return app


class Server(NamedTuple):
    address: str
    is_loopback: bool
    run: Callable[[], None]
    """Answers requests, and returns at Ctrl-C."""


@contextmanager
def listening(app: Flask, *, host: str, port: int) -> Iterator[Server]:
    """With port 0, the system chooses a free one."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError, UnicodeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise InputError(f"Cannot listen on {host}, port {port}: {cause}. Choose another --port or --host.") from error
    with listener:
        bound, port = listener.getsockname()[:2]
        token = secrets.token_urlsafe(24)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        guarded(app, token=token, loopback_only=is_loopback(bound))
        server = create_server(app, sockets=[listener], threads=_THREADS, ident="insightsee")
        name = socket.gethostname() if bound in ("0.0.0.0", "::") else bound if is_loopback(bound) else host
        name = f"[{name}]" if ":" in name else name
        yield Server(f"http://{name}:{port}/?token={token}", is_loopback(bound), server.run)
