"""The dashboard's routes and its guards."""

import logging
import socket
import sys
from collections.abc import Sequence
from urllib.parse import urlsplit

import duckdb
from flask import Flask, Response, request
from werkzeug.exceptions import HTTPException
from werkzeug.serving import make_server

from tsheg import normalize
from tsheg.errors import SettingsError, TshegError
from tsheg_app.dashboard.views import LONGEST_PASTE, Views
from tsheg_app.pages.rendering import POLICY, STATIC
from tsheg_app.progress import say

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_HEADERS = {
    "Content-Security-Policy": f"{POLICY}; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
}


def application(views: Views, hosts: Sequence[str]) -> Flask:
    app = Flask("tsheg", static_folder=STATIC)
    app.config["MAX_CONTENT_LENGTH"] = 16 * LONGEST_PASTE  # a letter is nine bytes in a form
    app.add_url_rule("/", view_func=views.history)
    app.add_url_rule("/report/<name>", view_func=views.report)
    app.add_url_rule("/annotate", view_func=views.annotate, methods=["GET", "POST"])
    for view in (views.documents, views.document, views.rejects, views.concordance, views.neighbours, views.metrics):
        app.add_url_rule(f"/{view.__name__}", view_func=view)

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
            return views.page("problem", message=error.description), error.code or 400
        return views.page("problem", message=error), 404 if isinstance(error, TshegError) else 500

    for kind in (HTTPException, TshegError, OSError, duckdb.Error):
        app.register_error_handler(kind, problem)
    return app


def serve(views: Views, host: str, port: int, other_hosts: Sequence[str]) -> None:
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise SettingsError(f"cannot listen on {host}:{port}: {error.strerror}. Pass another --port.") from error
    normalize("ཀ")  # loads its kernels, which the first search would otherwise wait for
    with listener:
        server = make_server(host, port, application(views, [host, *other_hosts]), threaded=True, fd=listener.fileno())
        say(f"Serving http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/", sys.stdout)
        server.serve_forever()
