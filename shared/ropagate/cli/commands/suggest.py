from pathlib import Path

import click

from ropagate.artifacts.load import load_artifacts
from ropagate.cli.files.inputs import policy_option, target_argument
from ropagate.cli.files.policy import find_policy, read_policy_files
from ropagate.cli.files.target import artifact_folder, read_artifact_files
from ropagate.cli.output import format_option, note, print_json, print_text
from ropagate.privacy.marks.suggest import survey
from ropagate.privacy.policy.bundle import read_bundle
from ropagate.reports.escape import one_line
from ropagate.reports.findings import folded
from ropagate.reports.suggest import suggest_json, suggest_text


@click.command()
@target_argument
@policy_option
@format_option()
def command(target: Path, policy: Path | None, output_format: str) -> None:
    """List unmarked columns whose names look personal, with YAML to paste.

    Each is listed once, where its values start, and those that reach most tables come first.
    """
    folder = artifact_folder(target)
    rules = read_bundle(read_policy_files(policy or find_policy(folder)))
    artifacts = load_artifacts(read_artifact_files(folder))
    project, dbt_version = artifacts.project, artifacts.manifest.dbt_version
    coverage = survey(project, rules)
    if output_format == "json":
        print_json(suggest_json(project, coverage, dbt_version))
        return
    print_text(suggest_text(project, coverage, dbt_version))
    for line in folded(coverage.findings):
        note(f"Note: {one_line(line)}")
