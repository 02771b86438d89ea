"""A loopback HTTP server that stands in for someone else's service, and remembers what it was sent."""

import json
import threading
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    method: str
    target: str
    headers: Message
    body: bytes

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query))

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode()))

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Reply:
    body: object = b"ok"
    status: int = 200
    headers: dict = field(default_factory=dict)


HANG_UP = Reply(status=0)


class MockServer:
    """Gives the replies in `queued` first, and then whatever `answer(request)` returns."""

    def __init__(self, answer=lambda request: Reply()):
        self.answer, self.queued, self.requests = answer, [], []
        mock = self

        class Handler(BaseHTTPRequestHandler):
            def handle_any(self):
                if self.headers.get("Expect") == "100-continue":
                    self.handle_expect_100()
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                request = Request(self.command, self.path, self.headers, body)
                mock.requests.append(request)
                reply = mock.queued.pop(0) if mock.queued else mock.answer(request)
                if reply is HANG_UP:
                    return
                data = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
                self.send_response(reply.status)
                for name, value in {"Content-Length": len(data), **reply.headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(data)

            do_GET = do_POST = do_PUT = do_PATCH = handle_any

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
