"""`make example`: installs real dbt in an environment of its own, and runs the recorder there."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
# dbt-core 1.12 cannot be installed from a package index alone: one of its dependencies downloads as it builds.
DBT = ("dbt-core==1.11.16", "dbt-duckdb==1.12.0", "duckdb==2.0.1")


def dbt_python(name: str = "dbt", packages: tuple[str, ...] = DBT) -> Path:
    uv = os.environ.get("UV", ROOT / ".tools/uv/bin/uv")
    environment = ROOT / ".tools" / name
    python = environment / "bin/python"
    if not python.exists():
        subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, environment], check=True)
    subprocess.run([uv, "pip", "install", "--quiet", "--compile-bytecode", "--python", python, *packages], check=True)
    return python


def run_recorder(*arguments: str) -> int:
    return subprocess.run([dbt_python(), "-m", "tests.example.recorder", *arguments], cwd=ROOT, check=False).returncode


if __name__ == "__main__":
    sys.exit(run_recorder(*sys.argv[1:]))
