"""Writes docs/commands.md from the commands themselves: `python -m tests.docs.commands > docs/commands.md`."""

import inspect
import re

import click

from ropagate.cli.main import GROUPS, main

INTRODUCTION = """\
# Commands

This page is [made from the commands](contributing.md#generated-files). `ropagate COMMAND --help` says the same.

TARGET is dbt's target folder, the dbt project's folder, or the path of a manifest. Results go to stdout, and all
else to stderr. Text follows the terminal's encoding, and every other format is UTF-8. For the Tab key, see
[shell completion](ci.md#shell-completion).

## Exit codes

| Code | Meaning |
|---|---|
| 0 | Done, or passed |
| 1 | A change needs review, was rejected or is forbidden; or `audit verify` found a fault |
| 2 | The input or the command line is unusable. The message gives the cause and the remedy |
| 3 | The service could not be reached, or gave no verdict in time |
| 4 | A bug in ropagate. The message gives its type and place, and nothing of your project |
| 130 | Interrupted |

Piping into `head` does not change the code."""


def reference():
    top = click.Context(main, info_name="ropagate")
    parts = [INTRODUCTION]
    for title, names in GROUPS.items():
        parts.append(f"## {title}")
        for name in names:
            parts += _sections(click.Context(main.get_command(top, name), top, name))
    return "\n\n".join(parts) + "\n"


def _sections(context):
    command = context.command
    if isinstance(command, click.Group):
        for name, inner in command.commands.items():
            yield from _sections(click.Context(inner, context, name))
        return
    arguments = [piece for piece in command.collect_usage_pieces(context) if piece != "[OPTIONS]"]
    yield f"### {context.command_path.removeprefix('ropagate ')}"
    yield f"`{' '.join([context.command_path, *arguments])}`"
    yield inspect.cleandoc(command.help)
    if records := [each.get_help_record(context) for each in command.params if isinstance(each, click.Option)]:
        yield "\n".join(f"- `{flag}` {_without_ranges(text)}".rstrip() for flag, text in filter(None, records))


def _without_ranges(text):
    """click writes a number's range as a formula, such as x>=1."""
    return " ".join(re.sub(r"\[x[<>=\d]+\]|; [<>=\d]*x[<>=\d]+", "", text).split())


if __name__ == "__main__":
    print(reference(), end="")
