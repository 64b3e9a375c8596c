"""The dashboard's routes and its guards."""

import logging
import socket
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import duckdb
from flask import Flask, Response, request
from werkzeug.exceptions import HTTPException
from werkzeug.serving import make_server

from tsheg import normalize
from tsheg.errors import SettingsError, TshegError
from tsheg_app.dashboard import browsing, builds
from tsheg_app.dashboard.browsing import annotate
from tsheg_app.dashboard.neighbours import neighbours
from tsheg_app.dashboard.searching import concordance
from tsheg_app.dashboard.site import Site
from tsheg_app.pages.rendering import POLICY, STATIC
from tsheg_app.progress import say

_ROUTES: dict[str, Callable[..., Any]] = {
    "/": builds.history,
    "/report/<name>": builds.report,
    "/metrics": builds.metrics,
    "/find": browsing.find,
    "/documents": browsing.documents,
    "/document": browsing.document,
    "/rejects": browsing.rejects,
    "/concordance": concordance,
    "/neighbours": neighbours,
    "/annotate": annotate,
}
_LARGEST_FORM = 20_000_000  # bytes; a Tibetan letter is nine
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_HEADERS = {
    "Content-Security-Policy": f"{POLICY}; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
}


def application(site: Site, hosts: Sequence[str]) -> Flask:
    app = Flask("tsheg", static_folder=STATIC)
    app.config["MAX_CONTENT_LENGTH"] = app.config["MAX_FORM_MEMORY_SIZE"] = _LARGEST_FORM
    for path, view in _ROUTES.items():
        app.add_url_rule(path, path, partial(view, site), methods=["GET", "POST"] if view is annotate else ["GET"])

    @app.before_request
    def refuse_other_hosts() -> Response | None:
        """A web page can point a name of its own at this machine, and would then read the corpus."""
        try:
            host = urlsplit(f"//{request.headers.get('Host', '')}").hostname
        except ValueError:
            host = None
        if host not in (*_LOOPBACK, *map(str.lower, hosts)):
            return Response("Unknown host. Start tsheg dashboard with --allow-host NAME.\n", 403, mimetype="text/plain")
        return None

    @app.after_request
    def guard(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    def problem(error: Exception) -> tuple[str, int]:
        if isinstance(error, HTTPException):
            return site.page("problem", message=error.description), error.code or 400
        return site.page("problem", message=error), 404 if isinstance(error, TshegError) else 500

    for kind in (HTTPException, TshegError, OSError, duckdb.Error):
        app.register_error_handler(kind, problem)
    return app


def serve(site: Site, host: str, port: int, other_hosts: Sequence[str]) -> None:
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise SettingsError(f"cannot listen on {host}:{port}: {error.strerror}. Pass another --port.") from error
    normalize("ཀ")  # loads its kernels, which the first search would otherwise wait for
    with listener:
        server = make_server(host, port, application(site, [host, *other_hosts]), threaded=True, fd=listener.fileno())
        say(f"Serving http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/", sys.stdout)
        server.serve_forever()
