"""How a command ends when it cannot finish. Python and click would exit 1, which here means "review required"."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

import click

from ropagate import __version__
from ropagate.cli.output import discard_output, note
from ropagate.errors import RopagateError, UnusableInput

BUG = 4
# As a shell reports a process that SIGINT or SIGPIPE has ended.
INTERRUPTED = 130
_PIPE_CLOSED = 141
_FRAMES_SHOWN = 6


@contextmanager
def failures_reported() -> Iterator[None]:
    try:
        yield
    except RopagateError as error:
        _fail(error)
    except (click.ClickException, click.exceptions.Exit):
        raise
    except (KeyboardInterrupt, click.Abort):
        note("Interrupted.")
        sys.exit(INTERRUPTED)
    except BrokenPipeError:
        discard_output()
        sys.exit(_PIPE_CLOSED)
    except MemoryError:
        _fail(UnusableInput("There is not enough memory for this project.", "Give the job more."))
    except Exception as error:
        if isinstance(error, OSError) and error.filename and error.strerror:
            cause = f"{error.filename} cannot be used: {error.strerror}."
            _fail(UnusableInput(cause, "Check the path and its permissions."))
        note(_bug_report(error))
        sys.exit(BUG)


def _fail(error: RopagateError) -> NoReturn:
    note(f"Error: {error.cause}\n{error.remedy}")
    sys.exit(error.exit_code)


def _bug_report(error: Exception) -> str:
    """An error's text can quote SQL, so only its type and place are told."""
    frames = traceback.extract_tb(error.__traceback__)[-_FRAMES_SHOWN:]
    places = (f"  {'/'.join(Path(each.filename).parts[-2:])}:{each.lineno} in {each.name}" for each in frames)
    return "\n".join(
        [
            f"Error: this is a bug in ropagate {__version__}, and the command has no result.",
            "Please report it with the command and these lines, which hold nothing of your project:",
            *places,
            f"  {type(error).__name__}",
        ]
    )
