"""Results go to stdout, all else to stderr."""

from collections.abc import Callable
from typing import TypeVar

import click
import orjson

from ropagate.reports.escape import terminal_text

Command = TypeVar("Command", bound=Callable[..., object])


def format_option(*others: str) -> Callable[[Command], Command]:
    choices = click.Choice(["text", "json", *others], case_sensitive=False)
    return click.option("--format", "output_format", type=choices, default="text", show_default=True)


def print_json(value: object) -> None:
    click.echo(orjson.dumps(value, option=orjson.OPT_INDENT_2))


def print_text(text: str) -> None:
    click.echo(terminal_text(text))


def note(text: str) -> None:
    click.echo(terminal_text(text), err=True)
