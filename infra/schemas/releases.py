"""The pinned dbt-core releases, each installed on first use in an environment of its own under .tools/."""

import os
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]

# dbt-core, and the dbt-duckdb that goes with it.
RELEASES = {
    "1.0.9": "1.0.2",
    "1.1.6": "1.1.4",
    "1.2.7": "1.2.2",
    "1.3.8": "1.3.4",
    "1.4.10": "1.4.2",
    "1.5.12": "1.5.2",
    "1.6.19": "1.6.2",
    "1.7.20": "1.7.5",
    "1.12.8": "1.12.0",
}
# Releases up to 1.7 are of Python 3.9's day, and import packages that they do not declare.
_OLD_NEEDS = ("setuptools<80", "pytz")
# 1.12 runs without this dependency, whose build downloads a binary.
_OVERRIDE = "dbt-core-experimental-parser; sys_platform == 'never'\n"


def minor(release: str) -> int:
    return int(release.split(".")[1])


def environment(release: str) -> Path:
    """The `bin` folder of an environment that holds the release."""
    folder = ROOT / ".tools" / f"dbt-core-1.{minor(release)}"
    uv = os.environ.get("UV", "uv")
    is_old = minor(release) < 8
    if not folder.exists():
        subprocess.run([uv, "venv", "--quiet", "--python", "3.9" if is_old else "3.11", folder], check=True)
    packages = [f"dbt-core=={release}", f"dbt-duckdb=={RELEASES[release]}"]
    if is_old:
        packages += [*_OLD_NEEDS, "duckdb==0.6.1" if minor(release) < 4 else "duckdb==0.8.1"]
    with tempfile.TemporaryDirectory() as scratch:
        override = Path(scratch, "override.txt")
        override.write_text(_OVERRIDE)
        subprocess.run([uv, "pip", "install", "-q", "--python", folder, "--override", override, *packages], check=True)
    return folder / "bin"
