"""Tools that pin their own dependencies, each in an environment of its own under .tools/."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TOOLS = ROOT / ".tools"
UV = os.environ.get("UV", str(TOOLS / "uv/bin/uv"))


def environment(**more):
    """Keeps what reaches a package index, and nothing that reaches AWS or a running stack."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("AWS_", "ROPAGATE_", "PYTHON"))}
    kept.pop("VIRTUAL_ENV", None)
    offline = {"AWS_CONFIG_FILE": os.devnull, "AWS_SHARED_CREDENTIALS_FILE": os.devnull}
    return kept | offline | {"AWS_EC2_METADATA_DISABLED": "true", "AWS_DEFAULT_REGION": "us-east-1", "UV": UV} | more


def run(*command, cwd=ROOT, **variables):
    done = subprocess.run(command, cwd=cwd, env=environment(**variables), capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(folder, *requirements, python=sys.executable):
    """Gives the environment's folder of programs."""
    run(UV, "venv", "--quiet", "--allow-existing", "--python", python, folder)
    run(UV, "pip", "install", "--quiet", "--python", folder / "bin/python", *requirements, cwd=folder)
    return folder / "bin"


def lambda_python():
    """Python 3.13: one that is installed, else conda-forge's, else the one that uv downloads."""
    conda = TOOLS / "python3.13"
    if (conda / "bin/python3.13").exists():
        return conda / "bin/python3.13"
    if found := _found_by_uv():
        return found
    if shutil.which("micromamba"):
        run("micromamba", "create", "--quiet", "--yes", "--prefix", conda, "--channel", "conda-forge", "python=3.13")
        return conda / "bin/python3.13"
    run(UV, "python", "install", "--no-bin", "3.13")
    return _found_by_uv() or pytest.fail("uv installed Python 3.13, and then did not find it")


def _found_by_uv():
    found = subprocess.run([UV, "python", "find", "--no-project", "--system", "3.13"], capture_output=True, text=True)
    return Path(found.stdout.strip()) if found.returncode == 0 else None
