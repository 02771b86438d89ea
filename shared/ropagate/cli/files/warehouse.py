"""What a folder of artifacts, and any earlier ones, say is in the warehouse."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import click

from ropagate.artifacts.evidence.gather import gather_evidence
from ropagate.artifacts.load import Artifacts, load_artifacts
from ropagate.cli.files.cache import disk_cache
from ropagate.cli.files.decisions import decisions_folder, read_decisions
from ropagate.cli.files.inputs import with_others
from ropagate.cli.files.others import Given, policy_among_others
from ropagate.cli.files.policy import find_policy, read_policy_files
from ropagate.cli.files.target import artifact_folder, read_artifact_files
from ropagate.cli.progress import tracing_progress
from ropagate.errors import UnusableInput
from ropagate.privacy.analyse import Analyser
from ropagate.privacy.flows.tracing import Tracing, trace_marks
from ropagate.privacy.handles.attach import with_handles
from ropagate.privacy.handles.crossing import with_pointers
from ropagate.privacy.model import Analysis, Table
from ropagate.privacy.policy.bundle import PolicyBundle, read_bundle
from ropagate.privacy.projects.model import Published
from ropagate.privacy.projects.publish import publish
from ropagate.reports.escape import one_line
from ropagate.reports.left_behind import as_stored, left_behind, with_history
from ropagate.reports.sql import DIALECTS
from ropagate.review.build import Build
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


def read_warehouse(
    target: Path, given: Path | None, earlier: Sequence[Path] = (), others: Sequence[Path] = ()
) -> Warehouse:
    return read_warehouses([target], given, earlier, others)[0]


def read_warehouses(
    targets: Sequence[Path],
    given: Path | None,
    earlier: Sequence[Path] = (),
    others: Sequence[Path] = (),
    *,
    with_keys: bool = False,
) -> list[Warehouse]:
    """One for each project. An earlier build without a policy beside it is read with that of its project's TARGET."""
    artifacts = [_artifacts(target) for target in targets]
    policies = [
        policy_among_others(target, each.project) if len(targets) > 1 else given or find_policy(artifact_folder(target))
        for target, each in zip(targets, artifacts, strict=True)
    ]
    own = [
        Given(target, Build(each.project, _rules(policy)))
        for target, each, policy in zip(targets, artifacts, policies, strict=True)
    ]
    warehouses, histories = [], _histories(own, earlier)
    linked = with_others(own, others, _with_keys if with_keys else publish)
    for (target, _), now, build in zip(own, artifacts, linked, strict=True):
        builds = []
        for path in histories[build.project.name]:
            policy = find_policy(artifact_folder(path), look_up=False)
            builds.append((path, replace(_rules(policy), others=build.rules.others) if policy else build.rules))
        left: tuple[Table, ...] = ()
        located = chain((_located(_artifacts(path), rules) for path, rules in builds), [_located(now, build.rules)])
        analysis, tracing = next(located)
        for after, tracing in located:  # noqa: B007 - the last one is TARGET's
            left, analysis = left_behind(left, analysis, after), with_history(analysis, after)
        statuses = FlowStatuses(as_stored(analysis, left), read_decisions(decisions_folder(target, given)))
        warehouses.append(Warehouse(statuses, tracing))
    return warehouses


def _with_keys(analyser: Analyser, project: str) -> Published:
    """Only a script for several projects needs to know whose keys another project's tables hold."""
    tracing = analyser.tracing
    return with_pointers(publish(analyser, project), with_handles(analyser.analysis, tracing), tracing.links)


def _histories(own: Sequence[Given], earlier: Sequence[Path]) -> dict[str, list[Path]]:
    histories: dict[str, list[Path]] = {each.name: [] for each in own}
    for path in earlier:
        # A lone project may have had another name.
        name = own[0].name if len(own) == 1 else _artifacts(path).project.name
        if name not in histories:
            raise UnusableInput(
                f"The earlier build {path} is of the dbt project {one_line(name)}, and no TARGET is.",
                "Add that project's newest build as a TARGET, or leave this one out.",
            )
        histories[name].append(path)
    return histories


def _artifacts(target: Path) -> Artifacts:
    return load_artifacts(read_artifact_files(artifact_folder(target)))


def _rules(policy: Path | None) -> PolicyBundle:
    return read_bundle(read_policy_files(policy))


def _located(artifacts: Artifacts, rules: PolicyBundle) -> tuple[Analysis, Tracing]:
    with tracing_progress() as progress:
        tracing = trace_marks(artifacts.project, rules, disk_cache(), progress)
    return with_handles(Analyser(tracing).analysis, tracing, gather_evidence(artifacts)), tracing
