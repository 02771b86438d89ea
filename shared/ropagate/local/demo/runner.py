"""Runs the real commands on a copy of the example project, as its CI would, and checks how each ends."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ropagate.errors import ServiceUnavailable

_EXAMPLE = Path(__file__).parents[1] / "example"
# `upload` would take a real CI job's commit and pull request for the example's.
_OF_A_REAL_JOB = re.compile(r"(GITHUB|GITLAB|CI|GIT)_.*")


def expect(holds: bool, what: str) -> None:
    if not holds:
        raise ServiceUnavailable(f"It did not go as it should: {what}.", "See the output above.")


@dataclass(frozen=True)
class CommandRunner:
    # Holds the artifacts `before` and `after` the example's pull request, and those of its second project.
    folder: Path
    show: Callable[[str], None]

    def run(self, *arguments: str, exit_code: int = 0) -> str:
        self.show(f"  $ ropagate {shlex.join(arguments)}")
        variables = {name: value for name, value in os.environ.items() if not _OF_A_REAL_JOB.fullmatch(name)}
        done = subprocess.run(
            [sys.executable, "-m", "ropagate", *arguments],
            cwd=self.folder,
            env=variables | {"GIT_CEILING_DIRECTORIES": str(self.folder.parent), "PYTHONIOENCODING": "utf-8"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        self.show(textwrap.indent(done.stdout.rstrip(), "    "))
        expect(done.returncode == exit_code, f"`ropagate {arguments[0]}` exited {done.returncode}, not {exit_code}")
        return done.stdout


@contextmanager
def example_commands(show: Callable[[str], None]) -> Iterator[CommandRunner]:
    with tempfile.TemporaryDirectory(prefix="ropagate-") as folder:
        shutil.copytree(_EXAMPLE, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
        yield CommandRunner(Path(folder).resolve(), show)
