"""Runs in dbt's environment: `recorder ARCHIVE KEY...` performs those runs and adds them to the archive."""

import gzip
import json
import sys
import tempfile
from pathlib import Path

from tests.example.record import declared_runs
from tests.example.recordings import ARCHIVE, Recording, read_recordings, write_recordings
from tests.example.story import SHIPPED, STORY
from tests.example.workspace import DbtFailed, Workspace


def record(archive: Path, keys: list[str]) -> int:
    runs, recordings, failures = declared_runs(), read_recordings(archive), 0
    with tempfile.TemporaryDirectory() as scratch:
        workspace = Workspace(Path(scratch))
        try:
            for number, key in enumerate(keys, 1):
                name, run = runs[key]
                print(f"{number}/{len(keys)} {name}", file=sys.stderr)
                try:
                    artifacts = workspace.perform(run)
                except DbtFailed as failure:
                    print(failure, file=sys.stderr)
                    failures += 1
                    continue
                if archive == ARCHIVE and name in STORY:
                    _ship(SHIPPED / name, artifacts)
                recordings[key] = _trimmed(artifacts)
        finally:
            write_recordings(recordings, archive)
    return 1 if failures else 0


def _ship(folder: Path, artifacts: dict[str, dict]) -> None:
    for name, artifact in artifacts.items():
        (folder / f"{name}.gz").write_bytes(gzip.compress(json.dumps(artifact).encode(), mtime=0))


def _trimmed(artifacts: dict[str, dict]) -> Recording:
    """Most of a manifest is macros of dbt's own that nothing in the project calls."""
    manifest = artifacts["manifest.json"]
    macros = manifest["macros"]
    waiting = [name for name, macro in macros.items() if macro["package_name"] == manifest["metadata"]["project_name"]]
    waiting += [name for node in manifest["nodes"].values() for name in node["depends_on"]["macros"]]
    used = set()
    while waiting:
        if (name := waiting.pop()) not in used:
            used.add(name)
            waiting += macros[name]["depends_on"]["macros"]
    manifest = manifest | {"macros": {name: macros[name] for name in sorted(used)}}
    return {name: json.dumps(artifact).encode() for name, artifact in (artifacts | {"manifest.json": manifest}).items()}


if __name__ == "__main__":
    sys.exit(record(Path(sys.argv[1]), sys.argv[2:]))
