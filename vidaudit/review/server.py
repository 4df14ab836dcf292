"""The review page's server: loopback only, behind a token, and with no path from a URL to the disk."""

import json
import re
import secrets
from concurrent.futures import CancelledError
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from typing import Any
from urllib.parse import unquote

from vidaudit.errors import AuditError, InputError, UsageError
from vidaudit.review.session import Answer, ReviewSession
from vidaudit.settings import validate

_MAX_BODY_BYTES = 32_000
_PAGES = {
    "": ("review.html", "text/html; charset=utf-8"),
    "review.css": ("review.css", "text/css; charset=utf-8"),
    "review.js": ("review.js", "text/javascript; charset=utf-8"),
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",  # or the browser would keep faces that a purge has deleted
}


class ReviewServer(ThreadingHTTPServer):
    def __init__(self, session: ReviewSession, port: int = 0) -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise UsageError(f"--port {port}: {error.strerror}; leave it out to use a free one") from error
        self.session = session
        # In the path, not a cookie: a browser sends cookies to every other port of this machine too.
        self.token = secrets.token_urlsafe(24)
        self.url = f"http://127.0.0.1:{self.server_port}/{self.token}/"


class _Handler(BaseHTTPRequestHandler):
    server: ReviewServer
    timeout = 60

    def do_GET(self) -> None:
        with suppress(ConnectionError, TimeoutError, CancelledError):  # the player moved on, or Ctrl-C
            self._respond()

    do_HEAD = do_POST = do_GET

    def log_message(self, format: str, *args: Any) -> None:
        """Silent: each line would hold the token."""

    def _respond(self) -> None:
        token, slash, route = self.path.partition("?")[0].removeprefix("/").partition("/")
        if not (slash and secrets.compare_digest(token.encode(), self.server.token.encode()) and self._is_own_page()):
            self._refuse(HTTPStatus.FORBIDDEN, "open the address that `vidaudit review` printed")
            return
        kind, _, item_id = route.partition("/")
        try:
            if self.command == "POST":
                self._post(kind, unquote(item_id))
            else:
                self._get(kind, unquote(item_id))
        except UsageError as error:
            self._refuse(HTTPStatus.BAD_REQUEST, str(error))
        except InputError as error:
            self._refuse(HTTPStatus.NOT_FOUND, str(error))
        except (ConnectionError, TimeoutError):
            raise
        except (AuditError, OSError) as error:
            self._refuse(HTTPStatus.INTERNAL_SERVER_ERROR, str(error))

    def _is_own_page(self) -> bool:
        """Any port will do, for a tunnel; any other host name is a site that points its name here."""
        host = self.headers.get("Host", "")
        opening = self.command == "GET" and self.headers.get("Sec-Fetch-Dest") == "document"
        return (
            re.fullmatch(r"(127\.0\.0\.1|localhost)(:\d+)?", host) is not None
            and self.headers.get("Origin") in (None, f"http://{host}")
            and (opening or self.headers.get("Sec-Fetch-Site") in (None, "none", "same-origin"))
        )

    def _get(self, kind: str, item_id: str) -> None:
        session = self.server.session
        if kind in _PAGES and not item_id:
            name, content_type = _PAGES[kind]
            self._send((files("vidaudit.templates") / "review" / name).read_bytes(), content_type)
        elif kind == "queue":
            self._send_json(session.queue())
        elif kind == "scores":
            self._send_json(session.scores())
        elif kind == "item":
            self._send_json(session.details(item_id))
        elif kind == "still":
            self._send(session.still(item_id).read_bytes(), "image/jpeg")
        elif kind == "clip":
            self._send_range(session.clip(item_id).read_bytes(), "video/mp4")
        else:
            self._refuse(HTTPStatus.NOT_FOUND, "there is no such page")

    def _post(self, kind: str, item_id: str) -> None:
        length = self.headers.get("Content-Length", "0")
        if not re.fullmatch(r"[0-9]{1,9}", length) or int(length) > _MAX_BODY_BYTES:
            raise UsageError(f"a request may hold at most {_MAX_BODY_BYTES:,} bytes")
        body = self.rfile.read(int(length))
        if self.headers.get_content_type() != "application/json":  # which no form on another site can send
            raise UsageError("send application/json")
        if kind == "undo":
            self._send_json(self.server.session.undo(item_id))
        elif kind == "verdict":
            try:
                answer = validate(Answer, json.loads(body))
            except (ValueError, RecursionError, InputError) as error:
                raise UsageError(f"not a verdict: {error}") from error
            self._send_json(self.server.session.answer(item_id, answer))
        else:
            self._refuse(HTTPStatus.NOT_FOUND, "there is no such page")

    def _send_range(self, data: bytes, content_type: str) -> None:
        """Players loop and seek only where they can ask for part of a file."""
        headers = {"Accept-Ranges": "bytes"}
        asked = re.fullmatch(r"bytes=([0-9]{0,15})-([0-9]{0,15})", self.headers.get("Range", ""))
        if not asked or not any(asked.groups()):
            self._send(data, content_type, headers=headers)
            return
        first, last = asked.groups()
        start = int(first) if first else max(len(data) - int(last), 0)
        part = data[start : int(last) + 1 if first and last else None]
        covered = f"{start}-{start + len(part) - 1}" if part else "*"
        status = HTTPStatus.PARTIAL_CONTENT if part else HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE
        self._send(part, content_type, status, headers | {"Content-Range": f"bytes {covered}/{len(data)}"})

    def _refuse(self, status: HTTPStatus, message: str) -> None:
        self._send(message.encode(errors="replace"), "text/plain; charset=utf-8", status)

    def _send_json(self, value: dict[str, Any]) -> None:
        self._send(json.dumps(value).encode(), "application/json")

    def _send(
        self,
        body: bytes,
        content_type: str,
        status: HTTPStatus = HTTPStatus.OK,
        headers: dict[str, str] | None = None,
    ) -> None:
        self.send_response(status)
        own = {"Content-Type": content_type, "Content-Length": str(len(body))}
        for name, value in (_HEADERS | own | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)
