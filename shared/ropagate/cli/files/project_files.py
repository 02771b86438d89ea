"""The files of a dbt project that dbt reads."""

import os
from collections.abc import Iterator
from pathlib import Path

from ropagate.privacy.policy.bundle import POLICY_NAMES

SETTINGS = "dbt_project.yml"
_READ_BY_DBT = (".sql", ".yml", ".yaml", ".py", ".csv", ".jinja", ".jinja2", ".j2")


def sources_of(project: Path) -> Iterator[Path]:
    # A local package is installed as a link, and may lead back to the project.
    seen = {(project / "target").resolve(), (project / "logs").resolve()}
    for name, below, files in os.walk(project, followlinks=True):
        folder = Path(name)
        if folder.resolve() in seen or (folder != project and {"pyvenv.cfg", "manifest.json"}.intersection(files)):
            below.clear()
            continue
        seen.add(folder.resolve())
        below[:] = [each for each in below if not each.startswith((".", "__pycache__", "node_modules"))]
        # At the top, dbt itself adds files as it runs.
        if folder != project:
            yield folder
        names = (each for each in files if each.endswith(_READ_BY_DBT) and not each.startswith("."))
        yield from (folder / each for each in names if each not in POLICY_NAMES and (folder / each).exists())
