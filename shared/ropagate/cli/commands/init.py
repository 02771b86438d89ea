import os
from pathlib import Path

import click

from ropagate.artifacts.load import load_artifacts
from ropagate.cli.files.inputs import target_argument
from ropagate.cli.files.policy import find_policy
from ropagate.cli.files.target import artifact_folder, read_artifact_files
from ropagate.cli.files.writing import write_whole
from ropagate.cli.output import note
from ropagate.errors import UnusableInput
from ropagate.privacy.analyse import analyse
from ropagate.privacy.policy.bundle import POLICY_NAME, PolicyBundle
from ropagate.privacy.policy.starter import starter_policy

_ELSEWHERE = "Edit that file, or give --output another path to compare it with a fresh starter."


@click.command()
@target_argument
@click.option("-o", "--output", type=click.Path(path_type=Path), help="Where to write it, if not in the dbt project.")
def command(target: Path, output: Path | None) -> None:
    """Write a starter policy from the project's marks and folders. No file is ever overwritten."""
    folder = artifact_folder(target)
    if output is None and (existing := find_policy(folder)):
        raise UnusableInput(f"There is a policy already: {existing}.", _ELSEWHERE)
    project = load_artifacts(read_artifact_files(folder)).project
    path = output or _project_folder(folder)
    path = path / POLICY_NAME if path.is_dir() else path
    if os.path.lexists(path):
        raise UnusableInput(f"{path} exists already.", _ELSEWHERE)
    write_whole(path, starter_policy(analyse(project, PolicyBundle())).encode())
    note(f"Wrote {path}. Answer its questions, and run `ropagate suggest` to find unmarked columns.")


def _project_folder(artifacts: Path) -> Path:
    """`dbt clean` deletes the target folder, so the policy goes above it."""
    folder = artifacts.resolve()
    return folder.parent if folder.name == "target" or (folder.parent / "dbt_project.yml").is_file() else artifacts
