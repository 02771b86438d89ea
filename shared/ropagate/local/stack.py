"""The whole service on loopback: template.yaml's resources on moto, driving the handlers that are deployed."""

import os
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, Self

import boto3
import botocore.loaders
import botocore.session

from ropagate.local.api_gateway import Gateway
from ropagate.local.credentials import LOCAL_REVIEWER, Credentials, User, new_secret
from ropagate.local.emulator import Emulator
from ropagate.local.environment import client_variables, isolated, replace_environment
from ropagate.local.event_sources import EventSource, QueueSource, Schedule, StreamSource, log_failure, run_scheduled
from ropagate.local.lambdas import Function, cold_start, read_functions
from ropagate.local.persistence.moto_state import MotoState, forget_everything
from ropagate.local.persistence.sqlite import DataFolder
from ropagate.local.provision import expire_objects, provision
from ropagate.local.server import HOST, Router, listen, serving
from ropagate.local.template import Template

_GRACE_SECONDS = 3
# Handlers read os.environ, and moto's memory is global.
_ONLY_STACK = threading.Lock()


class LocalStack:
    """A context manager. While it is open, this process's environment points at it and at nothing else.

    With `pump=False`, only the API answers by itself: `drain` and `invoke` run the other functions.
    `parameters` are the template's.
    """

    def __init__(
        self,
        port: int = 0,
        data_dir: Path | None = None,
        pump: bool = True,
        parameters: Mapping[str, str] = {},
        users: Sequence[User] = (),
    ) -> None:
        self._port, self._data_dir, self._polls = port, data_dir, pump
        self._parameters = {"AdminEmail": LOCAL_REVIEWER, **parameters}
        self._users = tuple(users)
        self._clients: dict[str, Any] = {}
        self._threads: list[threading.Thread] = []
        self._stopping = threading.Event()

    def __enter__(self) -> Self:
        if not _ONLY_STACK.acquire(blocking=False):
            raise RuntimeError("A process can run one LocalStack at a time. Close the other first.")
        with ExitStack() as opened:
            opened.callback(_ONLY_STACK.release)
            self._start(opened)
            self._opened = opened.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

    def _start(self, opened: ExitStack) -> None:
        listener = opened.enter_context(listen(self._port))
        folder = DataFolder(Path(self._data_dir)) if self._data_dir else None
        if folder:
            opened.callback(folder.close)
        self.url = f"http://{HOST}:{listener.getsockname()[1]}"
        self._credentials = Credentials(folder.secret if folder else new_secret(), self._users)
        self._template = Template(self.url, self._parameters)
        self._functions = read_functions(self._template)
        opened.enter_context(self._own_environment())
        forget_everything()
        self._emulator = Emulator(MotoState(self.env["ROPAGATE_BUCKET"], self.env["ROPAGATE_TABLE"]))
        opened.callback(self._emulator.close)
        gateway = Gateway(self._template, self._functions["api"], self._credentials)
        opened.enter_context(serving(listener, Router(self._credentials, self._emulator, gateway)))
        provision(self._template, self.client)
        if folder:
            self._emulator.resume(folder.load(), folder.save)
        opened.callback(self._stop_polling)
        if self._polls:
            self._start_polling()

    @contextmanager
    def _own_environment(self) -> Iterator[None]:
        user, session = dict(os.environ), boto3.DEFAULT_SESSION
        # The token stands in for sign-in.
        settings = {name: value for name, value in self._template.environment().items() if "_OIDC_" not in name}
        shared = {name: value for name, value in settings.items() if value and name.startswith("ROPAGATE_")}
        self.env = {**shared, **client_variables(self.url, self._credentials, user)}
        replace_environment(isolated(user, {**settings, **self.env}))
        self._session = boto3.DEFAULT_SESSION = _new_session()
        cold_start()
        try:
            yield
        finally:
            # A handler that is still running must never find the user's real credentials.
            if all(function.await_idle(0) for function in self._functions.values()):
                replace_environment(user)
                boto3.DEFAULT_SESSION = session
                cold_start()

    @property
    def token(self) -> str:
        return self._credentials.token

    def token_for(self, email: str, role: str) -> str:
        return self._credentials.token_for(email, role)

    def link(self, page: str = "", user: User | None = None) -> str:
        """Opens the review page, signed in. A browser sends nothing after the # to any server."""
        return f"{self.url}/#/{page}?token={self._credentials.token_of(user) if user else self.token}"

    def client(self, service: str) -> Any:
        if service not in self._clients:
            self._clients[service] = self._session.client(service, endpoint_url=self.url)  # type: ignore[call-overload]
        return self._clients[service]

    def invoke(self, function: str, event: object) -> Any:
        """`function` is the name of the handler's module, such as `sweeper`."""
        return self._functions[function].invoke(event)

    def drain(self) -> None:
        """Runs handlers until outbox and queues are idle. What keeps failing ends as a dead letter."""
        sources = [
            source for function in self._functions.values() for source in self._event_sources(function, retry_after=0)
        ]
        run_scheduled(self._functions["publisher"])
        while sum(source.step() for source in sources):
            pass

    def _event_sources(self, function: Function, retry_after: int) -> Iterator[EventSource]:
        for event in function.events:
            if event["Type"] == "SQS":
                yield QueueSource(function, event["Properties"], self._emulator, self.client("sqs"), retry_after)
            elif event["Type"] == "DynamoDB":
                yield StreamSource(function, event["Properties"], self._emulator, retry_after)

    def _schedules(self, function: Function) -> Iterator[EventSource]:
        for event in function.events:
            if event["Type"] == "Schedule":
                # A restart owes the runs that it missed, and the outbox may hold what the lost stream announced.
                owed = self._data_dir is not None
                yield Schedule(partial(run_scheduled, function), event["Properties"]["Schedule"], at_once=owed)

    def _start_polling(self) -> None:
        by_thread = [
            [*self._event_sources(each, retry_after=1), *self._schedules(each)] for each in self._functions.values()
        ]
        # Not at once: an upload that waited out a long stop is read before it expires.
        by_thread.append(
            [Schedule(partial(expire_objects, self._template, self.client), "rate(1 hour)", at_once=False)]
        )
        for sources in filter(None, by_thread):
            self._threads.append(threading.Thread(target=self._poll, args=(sources,), daemon=True))
            self._threads[-1].start()

    def _poll(self, sources: list[EventSource]) -> None:
        while not self._stopping.is_set():
            try:
                if not sum(source.step() for source in sources):
                    self._emulator.await_change()
            except Exception as error:
                if not self._stopping.wait(1):
                    log_failure("Delivering an event", error)

    def _stop_polling(self) -> None:
        """Work that outlasts the grace is still on its queue, for the next start."""
        self._stopping.set()
        self._emulator.wake()
        deadline = time.monotonic() + _GRACE_SECONDS
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))
        self._functions["api"].await_idle(max(0, deadline - time.monotonic()))


def _new_session() -> boto3.Session:
    core = botocore.session.Session()
    core.register_component("data_loader", _service_models())
    return boto3.Session(botocore_session=core)


@cache
def _service_models() -> botocore.loaders.Loader:
    """Reading them is most of what a second stack's start would cost."""
    return botocore.loaders.Loader()
