"""The demo's second project, which reads a table of the first. No scenario needs it, so it is not in the archive."""

import gzip
import json
import tempfile
from pathlib import Path

from tests.example.project_files import POLICY, project_files
from tests.example.runs import Run
from tests.example.story import SHIPPED

RUN = Run(project_files(Path(__file__).with_name("promotions")), "no catalog")
FOLDER = SHIPPED / "promotions"
_RECORDED_RUN = Path(__file__).with_name("promotions.key")


def is_current() -> bool:
    is_recorded = _RECORDED_RUN.exists() and _RECORDED_RUN.read_text().strip() == RUN.key
    return is_recorded and (FOLDER / POLICY).read_text(encoding="utf-8") == RUN.files[POLICY]


def record() -> None:
    """Runs in dbt's environment."""
    from tests.example.workspace import Workspace

    with tempfile.TemporaryDirectory() as scratch:
        manifest = Workspace(Path(scratch)).perform(RUN)["manifest.json"]
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / "manifest.json.gz").write_bytes(gzip.compress(json.dumps(manifest).encode(), mtime=0))
    (FOLDER / POLICY).write_text(RUN.files[POLICY], encoding="utf-8")
    _RECORDED_RUN.write_text(f"{RUN.key}\n")


if __name__ == "__main__":
    record()
