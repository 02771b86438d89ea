"""Records the pull request that `ropagate demo` tells of."""

import gzip
import json
from pathlib import Path

from tests.example.project_files import POLICY, edited, project_files
from tests.example.workspace import Workspace

DESTINATION = Path(__file__).parents[2] / "shared/ropagate/local/example"
PULL_REQUEST = {"newsletter_audience.sql": {"as subscriber_key,\n": "as subscriber_key,\n    email,\n"}}


def record_story(scratch: Path) -> None:
    for name, edits in (("before", {}), ("after", PULL_REQUEST)):
        files = edited(project_files(), edits)
        workspace = Workspace(scratch / name)
        workspace.write(files)
        workspace.dbt("run-operation", "load_sample_data")
        workspace.dbt("source", "freshness")
        workspace.dbt("build")
        workspace.dbt("docs", "generate", "--no-compile")
        folder = DESTINATION / name
        folder.mkdir(parents=True, exist_ok=True)
        (folder / POLICY).write_text(files[POLICY], encoding="utf-8")
        for file, artifact in workspace.artifacts().items():
            (folder / f"{file}.gz").write_bytes(gzip.compress(json.dumps(artifact).encode(), mtime=0))
