"""The entry point. A command's module is imported only when it runs, so that `--help` starts at once."""

import atexit
import gc
import importlib
import os
from difflib import get_close_matches
from typing import TYPE_CHECKING

import click

from ropagate import __version__
from ropagate.cli.exit_codes import failures_reported
from ropagate.errors import UnusableInput
from ropagate.gc_pause import gc_paused

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

# Each is the attribute `command` of the module `ropagate.cli.commands.<name>`, with _ for -.
GROUPS = {
    "To look around": {
        "demo": "Follow one pull request through its review, on an example project.",
        "local": "Run the service and its review page on this machine.",
    },
    "For the engineer": {
        "init": "Write a starter policy from the project's marks and folders.",
        "suggest": "List unmarked columns that look personal, and mark them.",
        "compile": "Run dbt so that it writes all that ropagate reads.",
        "validate": "Check the artifacts and the policy for faults.",
        "trace": "Show where personal data is.",
        "explain": "Show where one column comes from and where it goes.",
        "check": "Ask whether a branch uses personal data in a new way: the gate.",
        "backtest": "Show the questions that a history of builds would have raised.",
        "evidence": "Show what dbt really built and tested.",
        "export": "Write the map for a catalogue, tags for the warehouse, or retention tests.",
        "upload": "Send a build to the service.",
    },
    "For the privacy officer": {
        "login": "Sign in to the service.",
        "reviews": "List reviews, or show one.",
        "approve": "Approve a review.",
        "reject": "Reject a review.",
        "comment": "Advise on a review without deciding it.",
        "revoke": "Take a decision back.",
        "override": "Let a review's builds pass for a while, in an emergency.",
        "accept": "Approve without the service, by writing a file to commit.",
        "review-existing": "Open a review of the flows that were there before reviews began.",
        "record": "Write the Article 30 record.",
        "due": "Show which activities are due for review, or complete one.",
        "where": "Find a category of data, or what a table held.",
        "confirm-dropped": "Say that a table which was left behind is gone.",
        "subject": "Write the SQL for one person's access or erasure request.",
    },
    "For whoever runs the service": {
        "audit": "Export or verify the audit log.",
        "replay": "Try failed uploads, notifications or tasks again.",
    },
}
COMMANDS = {name: summary for group in GROUPS.values() for name, summary in group.items()}
_SERVERS = ("demo", "local")


def _refuse_broken_text(arguments: list[str]) -> None:
    """Bytes in another encoding arrive as lone surrogates. They can name a file, but cannot be stored or sent."""
    for argument in arguments:
        if any("\ud800" <= char <= "\udfff" for char in argument) and not os.path.lexists(argument):
            raise UnusableInput(f"The argument {argument} is not UTF-8 text.", "Set the terminal or script to UTF-8.")


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"ropagate.cli.commands.{cmd_name.replace('-', '_')}").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not ctx.resilient_parsing and (near := get_close_matches(args[0], COMMANDS, 1)):
            ctx.fail(f"No such command {args[0]!r}. Did you mean {near[0]!r}?")
        if args[0] not in _SERVERS:
            ctx.with_resource(gc_paused())
            atexit.register(gc.freeze)  # or Python would look for garbage once more, only to exit
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for title, group in GROUPS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), summary) for name, summary in group.items()])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
        """click's own would import every command, only to read its summary."""
        from click.shell_completion import CompletionItem

        names = [
            CompletionItem(name, help=summary) for name, summary in COMMANDS.items() if name.startswith(incomplete)
        ]
        return names + click.Command.shell_complete(self, ctx, incomplete)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with failures_reported():
            _refuse_broken_text(args)
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        with failures_reported():
            return super().invoke(ctx)


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="ropagate")
def main() -> None:
    """Follow personal data through a dbt project, and have each new use reviewed.

    A command's TARGET is dbt's target folder, the dbt project's folder, or the path of a manifest. Most commands
    look in the working folder if it is left out.

    Exit codes: 0 done or passed, 1 review required or rejected, 2 unusable input, 3 service unreachable, 4 a bug.
    """
