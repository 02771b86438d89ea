"""Other tools that trace columns through a dbt project, each in an environment of its own."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.measure import measure

TOOLS = Path(__file__).parents[2] / ".tools"


def dlin(target):
    nodes = json.loads((target / "manifest.json").read_bytes())["nodes"].values()
    models = [node["name"] for node in nodes if node["resource_type"] == "model"]
    options = ["--manifest-path", target / "manifest.json", "--no-cache", "-q"]
    # It gives all its output, and then exits 1 if any column was ambiguous.
    return measure([_installed("dlin", "dlin-cli==0.2.6"), "column", "upstream", *models, *options], exits=(0, 1))


def colibri(target):
    program = _installed("colibri", "dbt-colibri==0.3.7", "sqlglot[c]==30.18.0")
    artifacts = ["--manifest", target / "manifest.json", "--catalog", target / "catalog.json"]
    with tempfile.TemporaryDirectory() as output:
        return measure([program, "generate", *artifacts, "--output-dir", output, "--disable-telemetry"])


def _installed(name, *requirements):
    folder = TOOLS / f"bench-{name}"
    program = folder / "bin" / name
    if not program.exists():
        uv = os.environ.get("UV") or TOOLS / "uv" / "bin" / "uv"
        subprocess.run([uv, "venv", "--quiet", "--clear", "--python", sys.executable, folder], check=True)
        install = [uv, "pip", "install", "--quiet", "--compile-bytecode", "--python", folder, *requirements]
        subprocess.run(install, check=True)
    return program
