"""A scratch copy of the example project, with real dbt run on it inside this process."""

import json
import os
import shutil
from contextlib import chdir
from pathlib import Path

from dbt.adapters.duckdb.connections import DuckDBConnectionManager
from dbt.cli.main import dbtRunner

ARTIFACTS = ("manifest.json", "catalog.json", "run_results.json", "sources.json")
SALT = "example-salt-of-production"
# Stands in the artifacts for the scratch folder, whose name differs from run to run.
NEUTRAL_FOLDER = "/pharmacy"


class DbtFailed(Exception):
    pass


class Workspace:
    def __init__(self, folder: Path):
        self.folder = folder.resolve()
        self.folder.mkdir(parents=True, exist_ok=True)

    def write(self, files: dict[str, str]) -> None:
        """Makes `files` the whole project. The warehouse and dbt's own output stay, as after a `git switch`."""
        for path in self.folder.iterdir():
            if path.is_dir() and path.name not in ("target", "production"):
                shutil.rmtree(path)
            elif path.is_file() and path.suffix != ".duckdb":
                path.unlink()
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text, encoding="utf-8")

    def dbt(self, *arguments: str, salt: str = SALT) -> None:
        os.environ.update(HASH_SALT=salt, DO_NOT_TRACK="1")
        with chdir(self.folder):
            outcome = dbtRunner().invoke([*arguments, "--log-level", "error", "--log-level-file", "none"])
            # The adapter would hold the database open, and the next command may be given another file.
            DuckDBConnectionManager.close_all_connections()
        if not outcome.success:
            raise DbtFailed(f"dbt {' '.join(arguments)} failed: {outcome.exception or 'see above'}")

    def artifacts(self) -> dict[str, dict]:
        paths = [self.folder / "target" / name for name in ARTIFACTS]
        return {path.name: self._read(path) for path in paths if path.exists()}

    def _read(self, path: Path) -> dict:
        artifact = json.loads(path.read_text(encoding="utf-8").replace(str(self.folder), NEUTRAL_FOLDER))
        if "invocation_command" in artifact.get("args", {}):
            # dbt copies this from the process's own command line, which is the recorder's.
            artifact["args"]["invocation_command"] = f"dbt {artifact['args']['which']}"
        return artifact
