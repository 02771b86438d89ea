"""Records the three projects with real dbt: `python -m tests.organisation.record DBT`.

DBT is a dbt that has dbt-duckdb and dbt-loom beside it. The archive was made with dbt-core 1.11.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.example.recordings import write_recordings
from tests.organisation.recordings import ARCHIVE, EDITS, NAMES, PROJECTS, project_of


def run(dbt, folder, *arguments):
    quiet = {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false"}
    settings = {"SCHEMA": folder.name, "DBT_PROFILES_DIR": str(folder.parent)}
    subprocess.run([dbt, "--quiet", *arguments], cwd=folder, env=os.environ | quiet | settings, check=True)


def built(dbt, folder):
    run(dbt, folder, "run", "--full-refresh")
    run(dbt, folder, "docs", "generate")
    manifest, catalog = (
        json.loads((folder / "target" / name).read_text().replace(str(folder.parent), ""))
        for name in ("manifest.json", "catalog.json")
    )
    manifest["macros"] = _called(manifest)
    return {"manifest.json": json.dumps(manifest).encode(), "catalog.json": json.dumps(catalog).encode()}


def _called(manifest):
    """dbt's own macros are most of a manifest."""
    kept, pending = {}, [*manifest["nodes"].values()]
    while pending:
        for uid in set(pending.pop()["depends_on"].get("macros", ())) - kept.keys():
            kept[uid] = manifest["macros"][uid]
            pending.append(kept[uid])
    return dict(sorted(kept.items()))


def record(dbt, scratch):
    main, branch = scratch / "main", scratch / "branch"
    shutil.copytree(PROJECTS, main)
    run(dbt, main / "pharmacy", "run-operation", "load_sample_data")
    recordings = {name: built(dbt, main / name) for name in NAMES}
    for key, edits in EDITS.items():
        shutil.copytree(main, branch, ignore=shutil.ignore_patterns("partial_parse.msgpack"))
        folder = branch / project_of(key)
        for name, (old, new) in edits.items():
            text = (folder / name).read_text() if old else ""
            assert old in text, f"{key}: {name} lacks {old}"
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text.replace(old, new))
        recordings[key] = built(dbt, folder)
        shutil.rmtree(branch)
    return recordings


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        write_recordings(record(sys.argv[1], Path(name).resolve()), ARCHIVE)
