"""`ropagate local`."""

import os
import shlex
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import click

from ropagate.cli.output import note, print_text
from ropagate.local.environment import env_text, write_env_file

DEFAULT_PORT = 8930


@contextmanager
def until_stopped() -> Iterator[None]:
    """Ends quietly on Ctrl-C or SIGTERM, after the block has cleaned up."""
    stops = (signal.SIGINT, signal.SIGTERM)
    before = [signal.signal(number, signal.default_int_handler) for number in stops]
    try:
        with suppress(KeyboardInterrupt):
            yield
    finally:
        for number, handler in zip(stops, before, strict=True):
            signal.signal(number, handler)


def stay_up() -> None:
    while True:
        time.sleep(1)


@contextmanager
def _announced(path: Path, variables: dict[str, str]) -> Iterator[None]:
    """Scripts take the file to mean that the stack is up, so it goes when the stack does."""
    write_env_file(path, variables)
    try:
        yield
    finally:
        with suppress(OSError, UnicodeDecodeError):
            if path.read_text(encoding="utf-8") == env_text(variables):
                path.unlink()


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=DEFAULT_PORT, show_default=True, help="0 takes any.")
@click.option(
    "--env-file",
    type=click.Path(dir_okay=False, path_type=Path),
    default="ropagate.env",
    show_default=True,
    help="Written once the stack is ready, with all that other commands and boto3 need.",
)
@click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep builds, decisions, messages and the token here, across restarts.",
)
def command(port: int, env_file: Path, data_dir: Path | None) -> None:
    """Run the service on loopback, with no Docker and no AWS account.

    The default branch is main, unless ROPAGATE_DEFAULT_BRANCH names another.
    """
    branch = os.environ.get("ROPAGATE_DEFAULT_BRANCH")
    with until_stopped():
        # Loading moto takes a second, in which a signal should end the command quietly too.
        from ropagate.local.stack import LocalStack

        stack = LocalStack(port, data_dir, parameters={"DefaultBranch": branch} if branch else {})
        with stack, _announced(env_file.resolve(), stack.env):
            note(f"ropagate is running at {stack.url}. Ctrl-C stops it.")
            if data_dir:
                note(f"It keeps its data in {data_dir}.")
            else:
                note("It forgets everything when it stops. To keep builds and decisions, pass --data-dir.")
            note(f"In another shell:  set -a; . {shlex.quote(str(env_file.absolute()))}; set +a")
            print_text(f"Review page: {stack.link()}")
            stay_up()
