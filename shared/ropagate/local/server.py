"""The stack's one port. A request signed for an AWS service goes to the emulator, any other to the API."""

import errno
import re
import socket
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from werkzeug import Request, Response
from werkzeug.serving import WSGIRequestHandler, make_server

from ropagate.errors import UnusableInput
from ropagate.local.api_gateway import Gateway, refusal
from ropagate.local.credentials import Credentials
from ropagate.local.emulator import SERVICES, Emulator
from ropagate.local.event_sources import log, log_failure

HOST = "127.0.0.1"

# Any port, so that a tunnel works. The name is what gives away a web page that rebinds its own to loopback.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?", re.IGNORECASE)
_CREDENTIAL = re.compile(r"Credential=(?P<key>[^/]+)/\d+/[^/]+/(?P<service>[^/]+)/")


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port), backlog=128)
    except OSError as error:
        cause = "is already in use" if error.errno == errno.EADDRINUSE else "cannot be opened"
        raise UnusableInput(f"Port {port} {cause}.", "Choose another with --port; 0 takes any free one.") from None


@dataclass(frozen=True)
class Router:
    credentials: Credentials
    emulator: Emulator
    gateway: Gateway

    def respond(self, request: Request) -> Response:
        if not _OWN_HOST.fullmatch(request.headers.get("Host", "")):
            return refusal(403, "wrong_host", "The Host header does not name this machine.", f"Use {HOST}.")
        access_key, service = _signed_for(request)
        if service in ("", "execute-api"):
            return self.gateway.respond(request, access_key)
        if not self.credentials.knows_key(access_key):
            message = "These credentials are not this stack's. Load the env file that ropagate local wrote."
            return _aws_error(request, 403, "InvalidAccessKeyId", message)
        if service not in SERVICES:
            return _aws_error(request, 400, "InvalidAction", "The local stack does not have this service.")
        return self._emulate(service, request)

    def _emulate(self, service: str, request: Request) -> Response:
        try:
            return self.emulator.respond(service, request)
        except sqlite3.Error as error:
            log.error("Cannot save to the data folder: %s. Requests fail until that is mended.", error)
        except Exception as error:
            log_failure(f"The emulator of {service}", error)
        return _aws_error(request, 500, "InternalError", "See what ropagate local printed.")


def _signed_for(request: Request) -> tuple[str, str]:
    """The access key and the service that a request or a presigned link names."""
    signature = request.headers.get("Authorization") or f"Credential={request.args.get('X-Amz-Credential', '')}"
    if found := _CREDENTIAL.search(signature):
        return found["key"], found["service"]
    return (request.args["AWSAccessKeyId"], "s3") if "AWSAccessKeyId" in request.args else ("", "")


def _aws_error(request: Request, status: int, code: str, message: str) -> Response:
    if "x-amz-json" in request.mimetype:
        return Response(f'{{"__type": "{code}", "message": "{message}"}}', status, mimetype=request.mimetype)
    return Response(f"<Error><Code>{code}</Code><Message>{message}</Message></Error>", status, mimetype="text/xml")


class _QuietHandler(WSGIRequestHandler):
    disable_nagle_algorithm = True

    def log(self, type: str, message: str, *args: object) -> None:
        """A request's line can hold a credential."""


@contextmanager
def serving(listener: socket.socket, router: Router) -> Iterator[None]:
    application = Request.application(router.respond)
    server = make_server(HOST, 0, application, threaded=True, request_handler=_QuietHandler, fd=listener.fileno())
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    try:
        yield
    finally:
        server.shutdown()
        server.server_close()
