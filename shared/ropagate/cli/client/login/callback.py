"""Catches the browser as the sign-in provider sends it back."""

import queue
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from ropagate.errors import ServiceUnavailable, UnusableInput
from ropagate.reports.escape import one_line

# Providers match it exactly, so the port is fixed. The template registers it with Cognito.
PORT = 8765
REDIRECT_URI = f"http://localhost:{PORT}/callback"
WAIT_SECONDS = 300.0


class Callback:
    def __init__(self, state: str) -> None:
        self._answers: queue.Queue[dict[str, str]] = queue.Queue()
        try:
            self._server = ThreadingHTTPServer(("127.0.0.1", PORT), _handler(state, self._answers))
        except OSError as error:
            raise UnusableInput(
                f"Signing in needs port {PORT} of this machine: {error.strerror}.",
                "Stop whatever uses it, such as another `ropagate login`, and try again.",
            ) from None

    def __enter__(self) -> "Callback":
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def wait_for_code(self) -> str:
        try:
            answer = self._answers.get(timeout=WAIT_SECONDS)
        except queue.Empty:
            raise ServiceUnavailable(
                "Nobody signed in within five minutes.", f"Try again. Over SSH, forward port {PORT} first."
            ) from None
        if "code" not in answer:
            reason = one_line(answer.get("error_description") or answer.get("error", "no reason given"))
            raise UnusableInput(f"The sign-in was refused: {reason[:200]}.", "Ask your admin for access.")
        return answer["code"]


def _handler(state: str, answers: queue.Queue[dict[str, str]]) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            query = dict(parse_qsl(urlsplit(self.path).query))
            is_ours = query.get("state") == state
            self.send_response(200 if is_ours else 404)
            self.send_header("Content-Type", "text/plain")
            self.end_headers()
            self.wfile.write(b"You can go back to the terminal." if is_ours else b"This is not the current sign-in.")
            if is_ours:
                answers.put(query)

        def log_message(self, format: str, *args: object) -> None:
            """The request line holds the code."""

    return Handler
