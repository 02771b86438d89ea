import importlib

import pytest

from tests.stack import live_stack, stack  # noqa: F401


@pytest.fixture
def replace_handler(monkeypatch):
    """Puts a function in a handler's place, and gives the list of the events that it gets."""

    def replace(name, respond=lambda event: None):
        events = []

        def handler(event, context):
            events.append(event)
            return respond(event)

        monkeypatch.setattr(importlib.import_module(f"ropagate_functions.{name}"), "handler", handler)
        return events

    return replace
