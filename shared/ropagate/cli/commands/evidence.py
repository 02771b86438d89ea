from pathlib import Path

import click

from ropagate.artifacts.evidence.gather import gather_evidence
from ropagate.artifacts.load import load_artifacts
from ropagate.cli.files.cache import disk_cache
from ropagate.cli.files.inputs import policy_option, target_argument, with_others
from ropagate.cli.files.others import Given, others_options
from ropagate.cli.files.policy import find_policy, read_policy_files
from ropagate.cli.files.target import artifact_folder, read_artifact_files
from ropagate.cli.output import format_option, print_json, print_text
from ropagate.cli.progress import tracing_progress
from ropagate.privacy.analyse import analyse
from ropagate.privacy.policy.bundle import read_bundle
from ropagate.reports.evidence.data import evidence_json
from ropagate.reports.evidence.text import evidence_text
from ropagate.review.build import Build


@click.command()
@target_argument
@policy_option
@others_options
@format_option()
def command(target: Path, policy: Path | None, others: tuple[Path, ...], output_format: str) -> None:
    """Show what dbt really ran, and which tables with personal data were built.

    Reads every run results file in TARGET, whatever its name. Exits 0 whatever they show.
    """
    folder = artifact_folder(target)
    rules = read_bundle(read_policy_files(policy or find_policy(folder)))
    artifacts = load_artifacts(read_artifact_files(folder))
    [build] = with_others([Given(target, Build(artifacts.project, rules))], others)
    with tracing_progress() as progress:
        analysis = analyse(build.project, build.rules, disk_cache(), progress)
    evidence = gather_evidence(artifacts)
    if output_format == "json":
        print_json(evidence_json(evidence, analysis))
    else:
        print_text(evidence_text(evidence, analysis))
