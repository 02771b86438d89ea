"""Runs the user's dbt. All that it writes goes to one folder, and what it prints is never shown."""

import contextlib
import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click
import msgspec

from ropagate.artifacts.written import WRITTEN_NAME
from ropagate.cli.files.target import read_file, written_in
from ropagate.cli.files.writing import write_whole
from ropagate.cli.git import without_git_settings
from ropagate.errors import UnusableInput

_OWN_SETTINGS = re.compile(r"DBT_(ENGINE_)?(TARGET_PATH|LOG_PATH|PROJECT_DIR|WRITE_JSON)")
_WITHOUT_TESTS = ("--exclude-resource-type", "test", "--exclude-resource-type", "unit_test")


class _Metadata(msgspec.Struct):
    dbt_version: str = ""
    generated_at: str = ""


class _Manifest(msgspec.Struct):
    metadata: _Metadata


def manifest_metadata(folder: Path) -> _Metadata:
    with contextlib.suppress(UnusableInput, ValueError, msgspec.DecodeError):
        return msgspec.json.decode(read_file(folder / "manifest.json"), type=_Manifest).metadata
    return _Metadata()


class DbtFailed(UnusableInput):
    pass


class Dbt:
    def __init__(self, command: list[str], arguments: list[str], build_in: str | None) -> None:
        self._command = command or ["dbt"]
        self._arguments = [*arguments, *(("--target", build_in) if build_in else ())]
        self.builds = bool(build_in)
        self._version: tuple[int, ...] | None = None

    def settings(self, home: Path) -> list[object]:
        """What decides, besides the code, how a project compiles. `home` is the project in the user's work tree."""
        variables = {
            name: value for name, value in _environment().items() if re.match("DBT_(?!ENV_SECRET|CLOUD)", name)
        }
        folders = (variables.get("DBT_PROFILES_DIR") or _working_folder(home), os.path.expanduser("~/.dbt"))  # noqa: PTH111
        profiles = [read_file(path).hex() for folder in folders if (path := Path(folder, "profiles.yml")).is_file()]
        return [self._command, self._arguments, variables, profiles]

    def install_packages(self, project: Path, output: Path) -> None:
        self._run(["deps"], project, project, output, with_arguments=False)

    def build(self, project: Path, home: Path, output: Path, since: Path | None = None) -> None:
        """A model that lists its parent's columns asks the warehouse, so the parent must be there as it is written."""
        is_empty = self._release(project, home, output) >= (1, 8)
        flags = ["--empty", *_WITHOUT_TESTS] if is_empty else ["--exclude", "resource_type:test"]
        selection = ["--select", "state:modified+", "--state", str(since)] if since else []
        self._run(["build", "--full-refresh", *flags, *selection], project, home, output)

    def compile(self, project: Path, home: Path, output: Path) -> None:
        """With the catalog, which `docs generate` no longer writes in dbt v2."""
        is_v2 = self._release(project, home, output) >= (2,)
        self._run(["compile", "--write-catalog"] if is_v2 else ["docs", "generate"], project, home, output)
        write_whole(output / WRITTEN_NAME, written_in(project))

    def _release(self, project: Path, home: Path, output: Path) -> tuple[int, ...]:
        """Not from `dbt --version`, which waits for the network. The next command reuses the parse."""
        if self._version is None:
            self._run(["parse"], project, home, output)
            self._version = tuple(map(int, re.findall(r"\d+", manifest_metadata(output).dbt_version)[:2]))
        return self._version

    def _run(self, words: list[str], project: Path, home: Path, output: Path, *, with_arguments: bool = True) -> None:
        command = [*self._command, *words, "--project-dir", str(project), *(self._arguments if with_arguments else ())]
        env = _environment() | {"DBT_TARGET_PATH": str(output), "DBT_LOG_PATH": str(output / "logs")}
        try:
            done = subprocess.run(
                command,
                cwd=_working_folder(home),
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            )
        except OSError as error:
            raise UnusableInput(
                f"{self._command[0]} cannot be run: {error.strerror}.",
                'Activate the environment that has dbt, or name its command, as in --dbt "uv run dbt".',
            ) from None
        if done.returncode:
            # It can quote rows and secrets, and our errors end up in logs.
            with tempfile.NamedTemporaryFile(prefix="ropagate-dbt-", suffix=".log", delete=False) as log:
                log.write(done.stdout)
            raise DbtFailed(
                f"`dbt {' '.join(word for word in words[:2] if not word.startswith('-'))}` failed. "
                f"What it printed is in {log.name}.",
                "Mend what it names. Give any flags that your dbt needs, such as --profiles-dir, in --dbt-args.",
            )


def _working_folder(home: Path) -> Path:
    """Where the user runs dbt, since it finds the profile and a database file from there."""
    return Path.cwd() if Path("profiles.yml").is_file() and not (home / "profiles.yml").is_file() else home


def _environment() -> dict[str, str]:
    env = {name: value for name, value in without_git_settings().items() if not _OWN_SETTINGS.fullmatch(name)}
    return env | {name: str(Path(env[name]).absolute()) for name in ("DBT_PROFILES_DIR",) if env.get(name)}


def _words(_context: click.Context, _option: click.Parameter, text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError:
        raise click.BadParameter("A quotation mark is not closed.") from None


def dbt_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives the command the argument `dbt`."""

    @click.option(
        "--build-in",
        metavar="DBT_TARGET",
        help="For CI: first build the models without rows in this target of the profile. Its tables are replaced.",
    )
    @click.option(
        "--dbt", default="dbt", envvar="ROPAGATE_DBT", show_envvar=True, callback=_words, help="How to start dbt."
    )
    @click.option(
        "--dbt-args",
        default="",
        envvar="ROPAGATE_DBT_ARGS",
        show_envvar=True,
        callback=_words,
        help="Flags for dbt, such as --vars or --target.",
    )
    @wraps(command)
    def with_dbt(*, dbt: list[str], dbt_args: list[str], build_in: str | None, **others: Any) -> None:
        if build_in is not None and not build_in.strip():
            raise UnusableInput("--build-in is empty.", "Name a target of the dbt profile that only CI uses.")
        program = [str(Path(word).absolute()) if os.sep in word else word for word in dbt[:1]]
        command(dbt=Dbt([*program, *dbt[1:]], dbt_args, build_in), **others)

    return with_dbt
