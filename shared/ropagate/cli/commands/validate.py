from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import click

from ropagate.artifacts.documents import Kind
from ropagate.artifacts.evidence.model import ArtifactRecord, Outcome
from ropagate.artifacts.load import check_folder_contents, load_artifacts, validate_artifacts
from ropagate.cli.files.policy import find_policy, read_policy_files
from ropagate.cli.files.target import artifact_folder, name_of, read_artifact_files, read_file
from ropagate.cli.output import format_option, note, print_json, print_text
from ropagate.errors import UnusableInput
from ropagate.privacy.policy.bundle import read_bundle
from ropagate.privacy.policy.selectors import select_activities
from ropagate.reports.artifacts import validation_json, validation_text
from ropagate.reports.escape import one_line

_YAML = (".yml", ".yaml", ".yml.gz", ".yaml.gz")


@dataclass(frozen=True, slots=True)
class _PolicyRecord:
    name: str
    outcome: Outcome
    cause: str = ""
    remedy: str = ""
    warnings: Sequence[str] = ()


@click.command()
@click.argument("target", type=click.Path(path_type=Path), default=".")
@click.option("--policy", type=click.Path(path_type=Path), help="By default, beside the artifacts or one folder up.")
@format_option()
def command(target: Path, policy: Path | None, output_format: str) -> None:
    """Check each artifact against the schema that it declares, and the policy with its imports.

    TARGET is dbt's target folder, the project's folder, one artifact, or a policy. Exits 2 if any is rejected.
    """
    files: dict[str, bytes] = {}
    is_folder = not target.is_file()
    if is_folder:
        folder = artifact_folder(target)
        files, policy = read_artifact_files(folder), policy or find_policy(folder)
    elif target.name.lower().endswith(_YAML):
        policy = target
    else:
        files = {name_of(target): read_file(target)}
    records = validate_artifacts(files, all_expected=not is_folder)
    if files and not records:
        raise UnusableInput(
            f"No file in {target} declares itself a dbt artifact.", "Run `dbt compile`, and give its target folder."
        )
    has_manifest = any(record.kind is Kind.MANIFEST for record in records)
    is_sound = has_manifest and all(record.outcome is not Outcome.REJECTED for record in records)
    checked = _check_policy(policy, files if is_sound else {}) if policy else None
    _print(records, checked, output_format)
    everything: list[ArtifactRecord | _PolicyRecord] = [*records, *filter(None, [checked])]
    if rejected := [record for record in everything if record.outcome is Outcome.REJECTED]:
        remedies = dict.fromkeys(record.remedy for record in rejected)
        raise UnusableInput("\n".join(record.cause for record in rejected), "\n".join(remedies))
    if is_folder:
        check_folder_contents(records)
        if not has_manifest:
            note("There is no manifest among these files, and every other command needs one.")


def _check_policy(path: Path, artifacts: Mapping[str, bytes]) -> _PolicyRecord:
    """With a manifest, also whether its selectors find anything."""
    project = load_artifacts(artifacts).project if artifacts else None
    try:
        policy = read_bundle(read_policy_files(path)).policy
        findings = select_activities(project, policy)[1] if project else ()
    except UnusableInput as error:
        return _PolicyRecord(name_of(path), Outcome.REJECTED, error.cause, error.remedy)
    return _PolicyRecord(name_of(path), Outcome.VALID, warnings=[finding.message for finding in findings])


def _print(records: Sequence[ArtifactRecord], policy: _PolicyRecord | None, output_format: str) -> None:
    if output_format == "json":
        report = validation_json(records) | {"policy": policy and asdict(policy)}
        print_json(report | {"outcome": policy.outcome} if policy and policy.cause else report)
        return
    lines = [validation_text(records)] if records else []
    if policy:
        lines.append(f"{one_line(policy.name)}: {policy.outcome} (policy)")
        lines += [f"  Warning: {one_line(warning)}" for warning in policy.warnings]
    print_text("\n".join(lines))
