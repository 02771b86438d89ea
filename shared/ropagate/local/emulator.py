"""S3, SQS and DynamoDB from moto, one request at a time, and answered only once what it changed is saved."""

import io
import json
import threading
import time
from collections.abc import Callable
from contextlib import nullcontext
from functools import cache
from typing import Any
from urllib.parse import parse_qsl, urlencode

from flask import Flask
from moto.moto_server.werkzeug_app import create_backend_app
from werkzeug import Request, Response

from ropagate.local.persistence.model import Attributes, StackData
from ropagate.local.persistence.moto_state import MotoState, item_id

# moto has more, but some of them start containers or call other hosts.
SERVICES = frozenset({"s3", "sqs", "dynamodb", "secretsmanager", "ssm", "ses", "sts"})

_TABLE_WRITES = frozenset({"PutItem", "UpdateItem", "DeleteItem", "BatchWriteItem", "TransactWriteItems"})
_LONGEST_POLL = 20
# A message becomes visible by the clock too, and nothing announces that.
_RECHECK_SECONDS = 0.25


class Emulator:
    def __init__(self, state: MotoState) -> None:
        self._state = state
        # moto's transactions are not atomic under threads.
        self._turn = threading.Condition()
        self._save: Callable[[StackData], None] | None = None
        self._unsaved = StackData()
        self._closed = False
        self._stream: list[tuple[str, Attributes]] = []

    def resume(self, contents: StackData, save: Callable[[StackData], None]) -> None:
        with self._turn:
            self._state.restore(contents)
            self._save = save

    def respond(self, service: str, request: Request) -> Response:
        body = request.get_data()
        action = request.headers.get("X-Amz-Target", "").rpartition(".")[2]
        if service == "sqs" and (action or _parameters(request, body).get("Action")) == "ReceiveMessage":
            body = self._await_message(request, body)
        with self._turn:
            if self._closed:
                return Response(status=503)
            if service == "dynamodb" and action in _TABLE_WRITES:
                response = self._write_items(action, request, body)
            else:
                response = _call_moto(service, request, body)
            self._commit(service if request.method not in ("GET", "HEAD") else "")
        return response

    def has_visible_message(self, queue: str) -> bool:
        with self._turn:
            return self._state.has_visible_message(queue)

    def hasten(self, queue: str, seconds: float) -> None:
        with self._turn:
            self._state.hide_at_most(queue, seconds)

    def take_stream(self) -> list[tuple[str, Attributes]]:
        """The event name and key of each change to the table since the last call."""
        with self._turn:
            taken, self._stream = self._stream, []
        return taken

    def await_change(self) -> None:
        with self._turn:
            self._turn.wait(_RECHECK_SECONDS)

    def wake(self) -> None:
        with self._turn:
            self._turn.notify_all()

    def close(self) -> None:
        """Lets a request that is being saved finish, and refuses any that comes later."""
        with self._turn:
            self._closed = True

    def _write_items(self, action: str, request: Request, body: bytes) -> Response:
        keys = self._state.keys_written(_parameters(request, body))
        before = [self._state.item(key) for key in keys]
        with self._state.narrowed_to(keys) if keys and action == "TransactWriteItems" else nullcontext():
            response = _call_moto("dynamodb", request, body)
        for key, old in zip(keys, before, strict=True):
            if (new := self._state.item(key)) != old:
                self._unsaved.items[item_id(key)] = new
                self._stream.append(("INSERT" if old is None else "REMOVE" if new is None else "MODIFY", key))
        return response

    def _commit(self, written: str) -> None:
        """If saving fails, so does every request until it works: nobody sees what a restart would lose."""
        if self._save and written == "s3":
            self._unsaved.objects.update(self._state.changed_objects())
        if self._save and written in ("s3", "sqs"):
            self._unsaved.messages.update(self._state.changed_messages())
        if self._save and self._unsaved:
            self._save(self._unsaved)
        if self._unsaved or written in ("s3", "sqs"):
            self._turn.notify_all()
        self._unsaved = StackData()
        self._state.release_copies()

    def _await_message(self, request: Request, body: bytes) -> bytes:
        """Does a long poll's waiting here, where it holds up nobody, and leaves moto a short one."""
        parameters = _parameters(request, body)
        queue = str(parameters.get("QueueUrl", request.path)).rpartition("/")[2]
        seconds = str(parameters.get("WaitTimeSeconds", self._state.default_wait(queue)))
        if not seconds.isdecimal() or not 0 < int(seconds) <= _LONGEST_POLL:
            return body
        deadline = time.monotonic() + int(seconds)
        while not self.has_visible_message(queue) and time.monotonic() < deadline:
            self.await_change()
        encode: Callable[[Any], str] = json.dumps if "json" in request.mimetype else urlencode
        return encode({**parameters, "WaitTimeSeconds": 0}).encode()


def _parameters(request: Request, body: bytes) -> dict[str, Any]:
    try:
        return dict(json.loads(body) if "json" in request.mimetype else parse_qsl(body.decode()))
    except (TypeError, ValueError):
        return {}


def _call_moto(service: str, request: Request, body: bytes) -> Response:
    environ = {**request.environ, "wsgi.input": io.BytesIO(body), "CONTENT_LENGTH": str(len(body))}
    environ.pop("HTTP_TRANSFER_ENCODING", None)
    backend = "sesv2" if service == "ses" and request.path.startswith("/v2/") else service
    response = Response.from_app(_application(backend), environ, buffered=True)
    response.automatically_set_content_length = False  # A HEAD reply states the length of a body it lacks.
    return response


@cache
def _application(backend: Any) -> Flask:
    return create_backend_app(backend)
