"""`ropagate local`."""

import os
import re
import shlex
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import click

from ropagate.cli.output import note, print_text
from ropagate.local.credentials import User
from ropagate.local.environment import env_text, write_env_file

DEFAULT_PORT = 8930
_USER = re.compile(r"(?P<email>[^\s@:,<>]+@[^\s@:,<>=]+)(?:[:=](?P<role>viewer|reviewer|admin))?")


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


def load_hint(env_file: Path) -> str:
    return f"set -a; . {shlex.quote(str(env_file.absolute()))}; set +a"


def _read_users(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[User]:
    users: dict[str, User] = {}
    for text in given:
        if not (found := _USER.fullmatch(text.strip().lower())):
            raise click.BadParameter(
                f"{text!r} is not an e-mail address and a role. Write ann@example.org:reviewer, :viewer or :admin."
            )
        user = User(found["email"], (found["role"] or "reviewer",))
        if users.setdefault(user.token_variable, user) != user:
            raise click.BadParameter(f"{user.email} clashes with an earlier --user. Name each person once.")
    return list(users.values())


@click.command()
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=DEFAULT_PORT,
    show_default=True,
    metavar="N",
    help="0 takes any free one.",
)
@click.option(
    "--env-file",
    type=click.Path(dir_okay=False, path_type=Path),
    default="ropagate.env",
    show_default=True,
    help="Written once the service is ready, with the settings that other commands need.",
)
@click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep builds, decisions, messages and the token here, across restarts.",
)
@click.option(
    "--user",
    "users",
    metavar="EMAIL[:ROLE]",
    multiple=True,
    callback=_read_users,
    help="Give this person a link of their own, as viewer, reviewer (the default) or admin. Repeatable.",
)
def command(port: int, env_file: Path, data_dir: Path | None, users: list[User]) -> None:
    """Run the service and its review page on this machine, with no Docker and no AWS account.

    The default branch is main, unless ROPAGATE_DEFAULT_BRANCH names another.
    """
    branch = os.environ.get("ROPAGATE_DEFAULT_BRANCH")
    with until_stopped():
        # Loading moto takes a second, in which a signal should end the command quietly too.
        from ropagate.local.stack import LocalStack

        stack = LocalStack(port, data_dir, parameters={"DefaultBranch": branch} if branch else {}, users=users)
        with stack, _announced(env_file.resolve(), stack.env):
            note(f"ropagate is running at {stack.url}. Ctrl-C stops it.")
            if data_dir:
                note(f"It keeps its data in {data_dir}.")
            else:
                note("It forgets everything when it stops. To keep builds and decisions, pass --data-dir.")
            note(f"In another shell:  {load_hint(env_file)}")
            print_text(f"Review page: {stack.link()}")
            for user in users:
                print_text(f"  as {user.email} ({user.groups[0]}): {stack.link(user=user)}")
            stay_up()
