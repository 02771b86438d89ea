"""Runs the template's handlers in this process, as Lambda would in one of their own."""

import importlib
import json
import logging
import sys
import threading
import time
import uuid
from dataclasses import dataclass, field
from typing import Any

from ropagate.local.template import ACCOUNT, REGION, Properties, Template

# Threads that import a package's cycle from two ends get half-loaded modules.
_IMPORTING = threading.Lock()


@dataclass(frozen=True)
class Context:
    function_name: str
    memory_limit_in_mb: int
    deadline: float
    function_version: str = "$LATEST"
    aws_request_id: str = field(default_factory=lambda: str(uuid.uuid4()))

    @property
    def invoked_function_arn(self) -> str:
        return f"arn:aws:lambda:{REGION}:{ACCOUNT}:function:{self.function_name}"

    def get_remaining_time_in_millis(self) -> int:
        return max(0, int((self.deadline - time.monotonic()) * 1000))


class Function:
    def __init__(self, properties: Properties) -> None:
        self._module, _, self._attribute = properties["Handler"].rpartition(".")
        self.name: str = self._module.rpartition(".")[2]
        self.events: list[Properties] = list(properties.get("Events", {}).values())
        self._memory = int(properties.get("MemorySize", 512))
        self._timeout = int(properties["Timeout"])
        # Lambda gives a process one event at a time, and Powertools keeps the current one in globals.
        self._busy = threading.Lock()

    def invoke(self, event: object) -> Any:
        with self._busy:
            with _IMPORTING:
                handler = getattr(importlib.import_module(self._module), self._attribute)
            _keep_logs_off_stdout()
            context = Context(self.name, self._memory, time.monotonic() + self._timeout)
            return json.loads(json.dumps(handler(json.loads(json.dumps(event)), context)))

    def await_idle(self, seconds: float) -> bool:
        if idle := self._busy.acquire(timeout=seconds):
            self._busy.release()
        return idle


def _keep_logs_off_stdout() -> None:
    """Powertools logs there, where a command's results belong."""
    for handler in logging.getLogger("ropagate").handlers:
        if type(handler) is logging.StreamHandler:
            handler.stream = sys.__stderr__


def read_functions(template: Template) -> dict[str, Function]:
    functions = map(Function, template.resources("AWS::Serverless::Function").values())
    return {function.name: function for function in functions}


def cold_start() -> None:
    """Drops the settings and clients that handlers cached for an earlier stack in this process."""
    for name, module in list(sys.modules.items()):
        if name.startswith(("ropagate_functions.", "ropagate.aws.")):
            for value in list(vars(module).values()):
                if callable(getattr(type(value), "cache_clear", None)):
                    value.cache_clear()
