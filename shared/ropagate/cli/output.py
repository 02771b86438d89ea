"""Results go to stdout, all else to stderr. Neither a reader that leaves nor an old code page changes the exit code."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from typing import TypeVar

import click
import msgspec

from ropagate.errors import UnusableInput
from ropagate.reports.escape import terminal_text

Command = TypeVar("Command", bound=Callable[..., object])

_PLAIN_SIGNS = str.maketrans({"•": "*", "→": "->", "⇒": "=>", "└": "`", "─": "-", "…": "...", "·": "-", "\ufffd": "?"})
# JSON may hold these unescaped, and a terminal would obey them: C1 controls, and the marks that reorder text.
_OBEYED = re.compile(rb"\xc2[\x80-\x9f]|\xe2\x80[\xaa-\xae]|\xe2\x81[\xa6-\xa9]")
_NODES_AT_ONCE = 50


def format_option(*others: str) -> Callable[[Command], Command]:
    choices = click.Choice(["text", "json", *others], case_sensitive=False)
    return click.option("--format", "output_format", type=choices, default="text", show_default=True)


def print_json(value: object) -> None:
    for data in _pieces(value):
        print_bytes(
            data if data.isascii() else _OBEYED.sub(lambda sign: json.dumps(sign[0].decode())[1:-1].encode(), data)
        )


def _pieces(value: object) -> Iterator[bytes]:
    """The trace of a project with a hub is hundreds of megabytes, so its nodes are written a few at a time."""
    nodes = value.get("nodes") if isinstance(value, dict) else None
    if not (isinstance(value, dict) and isinstance(nodes, dict) and nodes):
        yield _indented(value) + b"\n"
        return
    start, _, end = _indented(value | {"nodes": {}}).partition(b'\n  "nodes": {}')
    yield start + b'\n  "nodes": {'
    items = list(nodes.items())
    for first in range(0, len(items), _NODES_AT_ONCE):
        inner = _indented({"": dict(items[first : first + _NODES_AT_ONCE])})
        yield b"," * bool(first) + inner[len(b'{\n  "": {') : -len(b"\n  }\n}")]
    yield b"\n  }" + end + b"\n"


def _indented(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value))


def print_text(text: str) -> None:
    _write(_showable(terminal_text(text), sys.stdout) + "\n", err=False)


def print_document(text: str) -> None:
    """For Markdown and the like, which other programs read as UTF-8 whatever the terminal's encoding."""
    print_bytes(f"{terminal_text(text)}\n".encode())


def print_bytes(data: bytes) -> None:
    _write(data, err=False)


def note(text: str) -> None:
    _write(_showable(terminal_text(text), sys.stderr) + "\n", err=True)


def discard_output(*, err: bool = False) -> None:
    """Or Python's last flush would fail too, and replace the exit code."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, (sys.stderr if err else sys.stdout).fileno())
    os.close(nowhere)


def _showable(text: str, stream: object) -> str:
    encoding = getattr(stream, "encoding", None) or "utf-8"
    try:
        text.encode(encoding)
    except UnicodeEncodeError:
        return text.translate(_PLAIN_SIGNS).encode(encoding, "backslashreplace").decode(encoding)
    return text


def _write(content: str | bytes, *, err: bool) -> None:
    try:
        click.echo(content, nl=False, err=err)
    except OSError as error:
        discard_output(err=err)
        if not err and not isinstance(error, BrokenPipeError):
            raise UnusableInput(
                f"The result cannot be written: {error.strerror}.", "Send it somewhere else, or make room."
            ) from None
