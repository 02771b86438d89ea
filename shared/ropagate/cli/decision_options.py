"""The flags that `approve` and `accept` share."""

import contextlib
import functools
import getpass
import re
import subprocess
from collections.abc import Callable
from typing import Any

import click

from ropagate.errors import UnusableInput
from ropagate.privacy.policy.file import read_obligations
from ropagate.privacy.policy.model import Obligations

_OBLIGATIONS = {
    "purpose": ("TEXT", "What the data is used for."),
    "legal_basis": ("BASIS", "The Article 6 basis, such as consent, contract or legitimate_interests."),
    "retention_days": ("DAYS", "How long the data is kept: 730, '2 years' or '3 years after the account closes'."),
    "retention_criterion": ("TEXT", "What ends the retention, in any words. --retention-days is then the limit."),
    "longer_retention_reason": ("TEXT", "Why the data is kept for longer than at its origin."),
    "transfer": ("WHERE", "none, or the country outside the EEA and the mechanism, as in US:scc. Can be repeated."),
    "article_9_condition": ("CONDITION", "For Article 9 data, such as explicit_consent."),
    "authorising_law": ("TEXT", "For data on criminal offences."),
    "balancing_test": ("TEXT", "For legitimate interests: where the test is filed."),
}


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _read_flags(given: dict[str, object]) -> Obligations:
    """A fault is named by the flag that was typed, and not by the policy's key."""
    try:
        return read_obligations(given)
    except UnusableInput as error:
        cause = re.sub(rf"\b({'|'.join(_OBLIGATIONS)})[\w.]*(?=: )", lambda key: _flag(key[1]), error.cause)
        raise UnusableInput(cause, error.remedy) from None


def decision_options(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def with_obligations(**arguments: Any) -> None:
        given = {name: value for name in _OBLIGATIONS if (value := arguments.pop(name)) not in (None, ())}
        command(obligations=_read_flags(given), **arguments)

    options = [
        click.option("--reason", required=True, help="Why, in words that an auditor could follow."),
        *(
            click.option(_flag(name), metavar=metavar, help=text, multiple=name == "transfer")
            for name, (metavar, text) in _OBLIGATIONS.items()
        ),
        click.option(
            "--compatibility",
            metavar="TEXT",
            help="Why the purpose fits the one that the data was collected for (Article 6(4)). By default, the reason.",
        ),
        click.option(
            "--standing", is_flag=True, help="Also cover later flows of the same activity, category and recipients."
        ),
        click.option(
            "--change",
            "only",
            multiple=True,
            metavar="FINGERPRINT",
            help="Decide this change alone. The start of its fingerprint will do. Can be repeated.",
        ),
    ]
    decorated: Callable[..., None] = with_obligations
    for option in reversed(options):
        decorated = option(decorated)
    return decorated


def current_user() -> str:
    with contextlib.suppress(OSError):
        configured = subprocess.run(["git", "config", "user.email"], capture_output=True, text=True, check=False)
        if configured.stdout.strip():
            return configured.stdout.strip()
    with contextlib.suppress(OSError, KeyError):
        return getpass.getuser()
    raise click.UsageError("It is not known who you are. Name the reviewer with --reviewer.")
