"""`ropagate subject`: the SQL for one person's request. ropagate runs none of it."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ropagate.artifacts.decode import decode_text
from ropagate.cli.client.api import project_path
from ropagate.cli.files.target import read_file
from ropagate.cli.files.warehouse import ONLY_THIS_BUILD, dialect_option
from ropagate.cli.files.writing import write_whole
from ropagate.cli.output import note, print_bytes
from ropagate.cli.record_source import Files, Service, sources_options
from ropagate.errors import UnusableInput
from ropagate.reports.sql import comment
from ropagate.reports.subject.projects import plan_across
from ropagate.reports.subject.scripts import SCRIPTS

_MADE_FROM = (
    "It is made from the dbt artifacts in TARGET, or in several, one for each project of a warehouse. "
    "Without TARGET, it comes from the service."
)


@click.group("subject")
def command() -> None:
    """Write a SQL script for one person's request for access or erasure."""


def _subcommand(kind: str, summary: str) -> Callable[..., None]:
    @command.command(kind, help=f"{summary}\n\n{_MADE_FROM}")
    @sources_options
    @click.option("--by", multiple=True, metavar="CATEGORY=VALUE", help="Who the person is. Repeatable.")
    @click.option(
        "--by-file",
        multiple=True,
        type=click.Path(path_type=Path, allow_dash=True),
        help="The same, one on each line, to keep them out of the shell's history. - is stdin.",
    )
    @dialect_option
    @click.option(
        "--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="A file that only you can read."
    )
    def run(
        source: Files | Service,
        by: tuple[str, ...],
        by_file: tuple[Path, ...],
        dialect: str,
        output: Path | None,
    ) -> None:
        given = [*by, *(line for path in by_file for line in _lines(path))]
        if not given:
            raise UnusableInput("Nothing says who the person is.", "Give --by email=VALUE, or --by-file.")
        script = _script(source, kind, given, dialect).encode(errors="replace")
        if output in (None, Path("-")):
            print_bytes(script)
        elif output:
            write_whole(output, script, private=True)
        note("Read the comments at the top of the script: they say what it does not reach.")

    return run


def _script(source: Files | Service, kind: str, by: list[str], dialect: str) -> str:
    if isinstance(source, Service):
        if source.as_of:
            raise UnusableInput("A script is for the warehouse as it is now.", "Leave out --as-of.")
        request = {"kind": kind, "by": by, "dialect": dialect}
        if source.is_of_several:
            return _joined(source.api.post("/api/subject-scripts", request)["scripts"])
        return str(source.api.post(project_path(source.project, "subject-script"), request)["script"])
    script = SCRIPTS[kind](plan_across(source.ledgers(with_keys=source.is_of_several), by, dialect))
    if not source.earlier:
        note(ONLY_THIS_BUILD)
    return script


def _joined(groups: list[dict[str, Any]]) -> str:
    """The service makes one for each group of linked projects."""
    problems = [(", ".join(each["builds"]), each["problem"]) for each in groups if not each.get("script")]
    scripts = [each["script"] for each in groups if each.get("script")]
    if not groups:
        raise UnusableInput("The service has no project yet.", "Send it a build with `ropagate upload`.")
    if not scripts:
        raise UnusableInput(problems[0][1]["message"], problems[0][1]["remedy"])
    missed = [f"NOT SEARCHED: {names}. {problem['message']}" for names, problem in problems]
    for line in missed:
        note(line)
    if len(scripts) > 1:
        note(f"These are {len(scripts)} scripts, for projects that are not linked. Run each on its own warehouse.")
    return "\n".join([*map(comment, missed), *scripts])


def _lines(path: Path) -> list[str]:
    text = decode_text(sys.stdin.buffer.read() if path == Path("-") else read_file(path), path.name)
    return [line for line in text.splitlines() if line.strip() and not line.lstrip().startswith("#")]


_subcommand("access", "Select the person's rows from every table, with what Article 15 says they must be told.")
_subcommand("erase", "Delete the person's rows from every table, and list what is kept or out of reach.")
