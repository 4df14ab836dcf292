"""The review page's server: loopback only, behind a token, and with no path from a URL to the disk."""

import logging
import re
import secrets
import socket
from concurrent.futures import CancelledError
from importlib.resources import files
from typing import Any, Self

from flask import Blueprint, Flask, Response, abort, request, send_file, send_from_directory
from werkzeug.exceptions import HTTPException
from werkzeug.serving import make_server

from vidaudit.errors import AuditError, InputError, UsageError
from vidaudit.review.answers import Answer
from vidaudit.review.session import Overtaken, ReviewSession
from vidaudit.settings import validate

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",  # or the browser would keep faces that a purge has deleted
}
_STATUSES: dict[type, int] = {Overtaken: 409, UsageError: 400, InputError: 404}
_MOST_AHEAD = 3


class ReviewServer:
    def __init__(self, session: ReviewSession, port: int = 0) -> None:
        # In the path, not a cookie: a browser sends cookies to every other port of this machine too.
        self.session, self.token = session, secrets.token_urlsafe(24)
        logging.getLogger("werkzeug").disabled = True  # each line would hold the token
        try:
            with socket.create_server(("127.0.0.1", port)) as listening:
                self.address = listening.getsockname()
                app = _app(session, self.token)
                self._server = make_server("127.0.0.1", self.address[1], app, threaded=True, fd=listening.fileno())
        except OSError as error:
            raise UsageError(f"--port {port}: {error.strerror}; leave it out to use a free one") from error
        self.url = f"http://127.0.0.1:{self.address[1]}/{self.token}/"
        self.serve_forever, self.shutdown = self._server.serve_forever, self._server.shutdown

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._server.server_close()


def _app(session: ReviewSession, token: str) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = 32_000
    app.register_blueprint(_routes(session), url_prefix=f"/{token}")

    @app.before_request
    def admit() -> None:
        """Any port will do, for a tunnel; any other host name is a site that points its name here."""
        host, headers = request.headers.get("Host", ""), request.headers
        opening = request.method == "GET" and headers.get("Sec-Fetch-Dest") == "document"
        if not (
            secrets.compare_digest(request.path.split("/")[1].encode(errors="replace"), token.encode())
            and re.fullmatch(r"(127\.0\.0\.1|localhost)(:\d+)?", host)
            and headers.get("Origin") in (None, f"http://{host}")
            and (opening or headers.get("Sec-Fetch-Site") in (None, "none", "same-origin"))
        ):
            abort(403, "open the address that `vidaudit review` printed")
        if request.method == "POST" and not request.is_json:  # which no form on another site can send
            abort(400, "send application/json")

    @app.after_request
    def guard(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    def refuse(error: Exception) -> Response:
        if isinstance(error, HTTPException):
            return Response(error.description, error.code, error.get_headers(), content_type="text/plain")
        return Response(str(error).encode(errors="replace"), _STATUSES.get(type(error), 500), mimetype="text/plain")

    for kind in (HTTPException, AuditError, OSError, CancelledError):
        app.register_error_handler(kind, refuse)
    return app


def _routes(session: ReviewSession) -> Blueprint:
    routes = Blueprint("review", __name__)
    routes.get("/queue")(session.queue)
    routes.get("/scores")(session.scores)
    routes.get("/item/<item_id>")(session.details)
    routes.post("/undo/", defaults={"item_id": ""})(routes.post("/undo/<item_id>")(session.undo))

    @routes.get("/", defaults={"name": "review", "kind": "html"})
    @routes.get("/<any(review, player, keys):name>.<any(css, js):kind>")
    def page(name: str, kind: str) -> Response:
        types = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
        return send_from_directory(str(files("vidaudit.templates") / "review"), f"{name}.{kind}", mimetype=types[kind])

    @routes.get("/<any(clip, beside):kind>/<item_id>")
    def clip(kind: str, item_id: str) -> Response:
        return send_file(session.clip(item_id, kind == "beside").absolute(), "video/mp4")

    @routes.get("/still/<item_id>")
    def still(item_id: str) -> Response:
        return send_file(session.still(item_id).absolute(), "image/jpeg")

    @routes.post("/cut")
    def cut() -> dict[str, Any]:
        session.cut_ahead(request.args.getlist("id")[:_MOST_AHEAD])
        return {}

    @routes.post("/verdict/<item_id>")
    def verdict(item_id: str) -> dict[str, Any]:
        try:
            answer = validate(Answer, request.get_json())
        except (InputError, RecursionError) as error:
            raise UsageError(f"not a verdict: {error}") from error
        return session.answer(item_id, answer)

    return routes
