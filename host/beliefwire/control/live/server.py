"""Serves the page on loopback, to whoever has its address, and takes commands from that page alone."""

import hmac
import json
import math
import secrets
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from importlib.resources import files
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import parse_qs

from pydantic import BaseModel, ValidationError

from beliefwire.control.live.finished import Finished
from beliefwire.control.live.ongoing import Ongoing
from beliefwire.errors import InputError

_LOOPBACK = "127.0.0.1"
_FILES = {"index.html": "html", "page.css": "css", "page.js": "javascript", "map.js": "javascript"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_MOST_BODY_BYTES = 1024


class _Order(BaseModel):
    command: str
    name: str = ""


class _Server(ThreadingTCPServer):
    """Not HTTPServer, which looks its own name up: without a network that can take many seconds."""

    daemon_threads = True
    allow_reuse_address = sys.platform != "win32"  # there it would let two programs share the port

    def __init__(self, source: Finished | Ongoing, port: int) -> None:
        super().__init__((_LOOPBACK, port), _Handler)
        self.source = source
        self.token = secrets.token_urlsafe(16)

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # the page was closed
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 10

    def do_GET(self) -> None:
        if (target := self._admit()) is None:
            return
        name, _, query = target.partition("?")
        if name == "picture":
            self._send_picture(parse_qs(query).get("time_s", [""])[0])
        elif kind := _FILES.get(name := name or "index.html"):
            self._send(HTTPStatus.OK, (files(__package__) / "page" / name).read_text("utf-8"), f"text/{kind}")
        else:
            self._send(HTTPStatus.NOT_FOUND, "There is no such page.")

    def do_POST(self) -> None:
        size = self.headers.get("Content-Length", "")
        fits = size.isdecimal() and len(size) < 9 and int(size) <= _MOST_BODY_BYTES
        body = self.rfile.read(int(size)) if fits else b""
        if (target := self._admit()) is None:
            return
        if target != "order" or self.headers.get("Origin") != f"http://{self.headers['Host']}":
            self._send(HTTPStatus.FORBIDDEN, "Commands are taken from this program's own page only.")
            return
        try:
            order = _Order.model_validate_json(body)
            self.server.source.order(order.command, order.name)
        except ValidationError:
            self._send(HTTPStatus.BAD_REQUEST, "That is not a command.")
        except InputError as error:
            self._send(HTTPStatus.CONFLICT, str(error))
        else:
            self._send(HTTPStatus.ACCEPTED, "")

    def log_message(self, format: str, *args: Any) -> None:
        """Each line would hold the token."""

    def _admit(self) -> str | None:
        """The path after the token. Host is checked, since another site's name can be made to lead here."""
        token, slash, target = self.path.removeprefix("/").partition("/")
        hosts = [f"{name}:{self.server.server_address[1]}" for name in (_LOOPBACK, "localhost")]
        is_known = hmac.compare_digest(token.encode(), self.server.token.encode())
        if is_known and slash and self.headers.get("Host") in hosts:
            return target
        self._send(HTTPStatus.FORBIDDEN, "Open the whole address that `beliefwire live` printed.")
        return None

    def _send_picture(self, moment: str) -> None:
        try:
            time_s = float(moment)
        except ValueError:
            time_s = math.nan
        picture = self.server.source.picture(None if math.isnan(time_s) else time_s)
        self._send(HTTPStatus.OK, json.dumps(picture, allow_nan=False), "application/json")

    def _send(self, status: HTTPStatus, text: str, kind: str = "text/plain") -> None:
        body = text.encode()
        self.send_response(status)
        own = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body))}
        for name, value in (_HEADERS | own).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


@contextmanager
def serving(source: Finished | Ongoing, port: int = 0) -> Iterator[str]:
    """Gives the page's address. Port 0 is any free one."""
    try:
        server = _Server(source, port)
    except OSError as error:
        raise InputError(f"Cannot serve on port {port}: {error.strerror}. Leave out --http-port.") from error
    with server:
        thread = threading.Thread(target=server.serve_forever, args=(0.1,), name="live page")
        thread.start()
        try:
            yield f"http://{_LOOPBACK}:{server.server_address[1]}/{server.token}/"
        finally:
            server.shutdown()
            thread.join()
