"""Serves the browser view, on loopback and under a secret path, so that no other user or web page can reach it."""

import json
import secrets
import threading
from collections.abc import Callable
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from vil3drel.core import limits
from vil3drel.core.errors import SetupError, Vil3drelError
from vil3drel.viz.display import Display

FILES = {
    "": ("index.html", "text/html"),
    "page.css": ("page.css", "text/css"),
    "page.js": ("page.js", "text/javascript"),
    "cloud.js": ("cloud.js", "text/javascript"),
}
MAX_BODY_BYTES = 4 * int(limits.SENTENCE.most)  # UTF-8


class Browser(ThreadingHTTPServer):
    """A context manager. `ask` gets each typed sentence, one at a time, and puts its answer on the display."""

    def __init__(self, display: Display, ask: Callable[[str], None], port: int = 0):
        self.display, self.ask, self.asking = display, ask, threading.Lock()
        self.root = f"/{secrets.token_urlsafe(12)}/"
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise SetupError(f"cannot listen on port {port}: {error.strerror}; choose another with --port") from error
        self.url = f"http://127.0.0.1:{self.server_port}{self.root}"

    def __enter__(self) -> "Browser":
        threading.Thread(target=partial(self.serve_forever, 0.2), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: Browser

    def do_GET(self) -> None:
        name = self._name()
        if name in FILES:
            file, kind = FILES[name]
            self._send((Path(__file__).with_name("page") / file).read_bytes(), f"{kind}; charset=utf-8")
        elif name == "state":
            self._send(json.dumps(self.server.display.state()).encode(), "application/json")
        elif name == "cloud":
            self._send(self.server.display.cloud(), "application/octet-stream")
        else:
            self._refuse(HTTPStatus.NOT_FOUND, "Open the whole address that vil3drel view printed.")

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if self._name() != "ask" or not length.isdecimal():
            return self._refuse(HTTPStatus.NOT_FOUND, "There is nothing here.")
        if int(length) > MAX_BODY_BYTES:
            return self._refuse(HTTPStatus.BAD_REQUEST, f"the sentence is over {limits.SENTENCE.most:,.0f} characters")
        sentence = self.rfile.read(int(length)).decode(errors="replace")
        try:
            with self.server.asking:
                self.server.ask(sentence)
        except Vil3drelError as error:
            return self._refuse(HTTPStatus.BAD_REQUEST, str(error))
        self._send(b"", "text/plain")

    def log_message(self, *_: Any) -> None:
        """The page polls, which would flood the terminal."""

    def _name(self) -> str | None:
        root = self.server.root
        return (
            self.path[len(root) :] if secrets.compare_digest(self.path[: len(root)].encode(), root.encode()) else None
        )

    def _refuse(self, status: HTTPStatus, cause: str) -> None:
        self._send(cause.encode(), "text/plain; charset=utf-8", status)

    def _send(self, body: bytes, kind: str, status: HTTPStatus = HTTPStatus.OK) -> None:
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.send_header("Content-Security-Policy", "default-src 'self'; img-src data:; frame-ancestors 'none'")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.end_headers()
        self.wfile.write(body)
