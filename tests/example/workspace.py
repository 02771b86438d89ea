"""A scratch copy of the example project, with real dbt run on it inside this process."""

import json
import os
import shlex
import shutil
from contextlib import chdir
from pathlib import Path

from dbt.adapters.duckdb.connections import DuckDBConnectionManager
from dbt.cli.main import dbtRunner

from tests.example.runs import JOBS, Run

_ARTIFACTS = ("manifest.json", "catalog.json", "run_results.json", "sources.json")
_SALT = "example-salt-of-production"
# Stands in the artifacts for the scratch folder, whose name differs from run to run.
_NEUTRAL_FOLDER = "/pharmacy"


class DbtFailed(Exception):
    pass


class Workspace:
    def __init__(self, scratch: Path):
        self._scratch = scratch.resolve()
        # Every run happens in the same folder, which lets dbt parse only the files that differ.
        self._folder = self._scratch / "project"

    def perform(self, run: Run) -> dict[str, dict]:
        """The artifacts that the run leaves, by file name."""
        target = self._finished(run) / "target"
        return {name: self._read(target / name) for name in _ARTIFACTS if (target / name).exists()}

    def _finished(self, run: Run) -> Path:
        kept = self._scratch / run.key
        if not kept.exists():
            self._prepare(run, self._finished(run.after) if run.after else None)
            with chdir(self._folder):
                for command in JOBS[run.job]:
                    _execute(command)
            self._folder.rename(kept)
        return kept

    def _prepare(self, run: Run, earlier: Path | None) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        for name, text in run.dbt_files.items():
            (self._folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self._folder / name).write_text(text, encoding="utf-8")
        if earlier:
            for folder, name in (("production", "manifest.json"), ("target", "partial_parse.msgpack")):
                (self._folder / folder).mkdir()
                shutil.copy(earlier / "target" / name, self._folder / folder)
            for database in earlier.glob("warehouse.duckdb*"):
                shutil.copy(database, self._folder)

    def _read(self, path: Path) -> dict:
        artifact = json.loads(path.read_text(encoding="utf-8").replace(str(self._folder), _NEUTRAL_FOLDER))
        if "invocation_command" in artifact.get("args", {}):
            # dbt copies this from the process's own command line, which is the recorder's.
            artifact["args"]["invocation_command"] = f"dbt {artifact['args']['which']}"
        return artifact


def _execute(command: str) -> None:
    match shlex.split(command):
        case ["rm", name]:
            Path(name).unlink(missing_ok=True)
        case ["dbt", *arguments]:
            _dbt(arguments, _SALT)
        case [setting, "dbt", *arguments] if setting.startswith("HASH_SALT="):
            _dbt(arguments, setting.removeprefix("HASH_SALT="))
        case _:
            raise ValueError(f"Not a command that a job may hold: {command}")


def _dbt(arguments: list[str], salt: str) -> None:
    os.environ.update(HASH_SALT=salt, DO_NOT_TRACK="1")
    outcome = dbtRunner().invoke([*arguments, "--log-level", "error", "--log-level-file", "none"])
    # The adapter would hold the database open, and the next run replaces the file.
    DuckDBConnectionManager.close_all_connections()
    if not outcome.success:
        raise DbtFailed(f"dbt {shlex.join(arguments)} failed: {outcome.exception or 'see above'}")
