"""What a folder of artifacts, and any earlier ones, say is in the warehouse."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click

from ropagate.artifacts.evidence.gather import gather_evidence
from ropagate.artifacts.load import load_artifacts
from ropagate.cli.files.cache import disk_cache
from ropagate.cli.files.decisions import decisions_folder, read_decisions
from ropagate.cli.files.policy import find_policy, read_policy_files
from ropagate.cli.files.target import artifact_folder, read_artifact_files
from ropagate.cli.progress import tracing_progress
from ropagate.privacy.analyse import Analyser
from ropagate.privacy.flows.tracing import Tracing, trace_marks
from ropagate.privacy.handles.attach import with_handles
from ropagate.privacy.model import Analysis, Table
from ropagate.privacy.policy.bundle import read_bundle
from ropagate.reports.left_behind import as_stored, left_behind, with_history
from ropagate.reports.sql import DIALECTS
from ropagate.review.flow_status import FlowStatuses

ONLY_THIS_BUILD = (
    "Tables left behind by earlier builds are not known. Name those builds with --earlier, or ask the service."
)

earlier_option = click.option(
    "--earlier",
    multiple=True,
    type=click.Path(path_type=Path),
    help="An earlier build's artifacts, for the tables that it left behind. Repeatable, oldest first.",
)
dialect_option = click.option(
    "--dialect",
    type=click.Choice(list(DIALECTS), case_sensitive=False),
    callback=lambda _context, _option, name: name or "",
    help="By default, that of the project's adapter.",
)


@dataclass(frozen=True, slots=True)
class Warehouse:
    statuses: FlowStatuses
    tracing: Tracing


def read_warehouse(target: Path, given: Path | None, earlier: Sequence[Path] = ()) -> Warehouse:
    """An earlier build without a policy beside it is read with TARGET's."""
    policy = given or find_policy(artifact_folder(target))
    builds = [(each, find_policy(artifact_folder(each), look_up=False) or policy) for each in earlier]
    left: tuple[Table, ...] = ()
    (analysis, tracing), *later = (_located(*build) for build in (*builds, (target, policy)))
    for after, tracing in later:  # noqa: B007 - the last one is TARGET's
        left, analysis = left_behind(left, analysis, after), with_history(analysis, after)
    return Warehouse(FlowStatuses(as_stored(analysis, left), read_decisions(decisions_folder(target, given))), tracing)


def _located(target: Path, policy: Path | None) -> tuple[Analysis, Tracing]:
    rules = read_bundle(read_policy_files(policy))
    artifacts = load_artifacts(read_artifact_files(artifact_folder(target)))
    with tracing_progress() as progress:
        tracing = trace_marks(artifacts.project, rules, disk_cache(), progress)
    return with_handles(Analyser(tracing).analysis(), tracing, gather_evidence(artifacts)), tracing
