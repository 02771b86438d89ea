"""`make example`: records, with real dbt, each run whose definition has changed."""

import os
import subprocess
import sys
from collections.abc import Collection
from pathlib import Path

from tests.example import second_project
from tests.example.project_files import POLICY
from tests.example.recordings import ARCHIVE, read_recordings, write_recordings
from tests.example.runs import CURRENT_DBT, DBT_RELEASES, Run
from tests.example.scenario import read_scenarios
from tests.example.story import SHIPPED, STORY

ROOT = Path(__file__).parents[2]


def declared_runs() -> dict[str, tuple[str, Run]]:
    """By key, each with the name of the first story or scenario that needs it."""
    runs = {run.key: (name, run) for name, run in STORY.items()}
    for scenario in read_scenarios():
        for run in scenario.runs:
            runs.setdefault(run.key, (scenario.name, run))
    return runs


def record(runs: Collection[Run], archive: Path) -> bool:
    """Whether dbt got through all of them. What it did get through is kept either way."""
    codes = []
    for release in DBT_RELEASES:
        if keys := [run.key for run in runs if run.dbt == release]:
            command = [_dbt_python(release), "-m", "tests.example.recorder", archive, *keys]
            codes.append(subprocess.run(command, cwd=ROOT, check=False).returncode)
    return not any(codes)


def _dbt_python(release: str) -> Path:
    uv = os.environ.get("UV", ROOT / ".tools/uv/bin/uv")
    environment = ROOT / ".tools" / ("dbt" if release == CURRENT_DBT else f"dbt-{release}")
    python = environment / "bin/python"
    if not python.exists():
        subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, environment], check=True)
    install = [uv, "pip", "install", "--quiet", "--compile-bytecode", "--python", python]
    subprocess.run([*install, *DBT_RELEASES[release]], check=True)
    return python


def main() -> int:
    runs, recordings = declared_runs(), read_recordings()
    current = {key: recording for key, recording in recordings.items() if key in runs}
    for name, run in STORY.items():
        (SHIPPED / name).mkdir(parents=True, exist_ok=True)
        (SHIPPED / name / POLICY).write_text(run.files[POLICY], encoding="utf-8")
        if not all((SHIPPED / name / f"{file}.gz").exists() for file in current.get(run.key, ())):
            del current[run.key]
    if len(current) < len(recordings):
        write_recordings(current)
    if not second_project.is_current():
        subprocess.run([_dbt_python(CURRENT_DBT), "-m", second_project.__name__], cwd=ROOT, check=True)
    stale = [run for key, (_, run) in runs.items() if key not in current]
    print(f"{len(stale)} of {len(runs)} runs need recording.", file=sys.stderr)
    return 0 if record(stale, ARCHIVE) else 1


if __name__ == "__main__":
    sys.exit(main())
