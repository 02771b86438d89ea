"""Joins a build's artifacts into what really ran."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

from ropagate.artifacts.evidence.code_match import CodeMatcher
from ropagate.artifacts.evidence.empty_runs import with_empty_inferred
from ropagate.artifacts.evidence.model import (
    Evidence,
    ExposureEvidence,
    Freshness,
    NodeEvidence,
    NodeState,
    RunEvidence,
    SourceEvidence,
)
from ropagate.artifacts.evidence.runs import Run
from ropagate.artifacts.evidence.states import node_evidence
from ropagate.artifacts.load import Artifacts
from ropagate.artifacts.model import Node, NodeKind, Project

__all__ = ["Evidence", "gather_evidence"]

_BROKEN = {NodeState.ERRORED, NodeState.SKIPPED, NodeState.PARTIAL, NodeState.FAILED}
_STALE = {Freshness.WARNED, Freshness.STALE, Freshness.ERRORED}


def gather_evidence(artifacts: Artifacts, revision: str = "") -> Evidence:
    project = artifacts.project
    invocation = artifacts.manifest.invocation_id
    runs = [
        (with_empty_inferred(run, project, invocation), CodeMatcher(run, invocation, artifacts.parsed_at))
        for run in artifacts.runs
    ]
    checked = {uid: source for check in artifacts.freshness for uid, source in check.sources.items()}
    nodes, sources = {}, {}
    for unique_id, node in sorted(project.nodes.items()):
        if node.kind is NodeKind.SOURCE:
            sources[unique_id] = checked.get(unique_id, SourceEvidence(Freshness.NOT_CHECKED))
        else:
            nodes[unique_id] = node_evidence(node, runs)
    return Evidence(
        project=project.name,
        artifacts=artifacts.records,
        runs=tuple(_run_evidence(run, project) for run, _ in runs),
        nodes=nodes,
        sources=sources,
        exposures=_exposure_evidence(project, nodes, sources),
        revision=revision,
    )


def _run_evidence(run: Run, project: Project) -> RunEvidence:
    node_ids = [uid for uid in run.results if uid.partition(".")[0] in set(NodeKind)]
    return RunEvidence(
        artifact=run.artifact.name,
        command=run.artifact.command,
        invocation_id=run.artifact.invocation_id,
        empty=bool(run.empty),
        results=len(run.results),
        unmatched=sum(uid not in project.nodes for uid in node_ids),
        wall_clock_seconds=run.wall_clock_seconds,
        summed_node_seconds=round(sum(result.seconds or 0.0 for result in run.results.values()), 6),
    )


def _exposure_evidence(
    project: Project, nodes: Mapping[str, NodeEvidence], sources: Mapping[str, SourceEvidence]
) -> dict[str, ExposureEvidence]:
    failures = _failures_by_node(project, nodes)
    stale = {uid for uid, source in sources.items() if source.freshness in _STALE}
    confirmed = {uid for uid, node in nodes.items() if node.populated}
    confirmed |= {uid for uid, source in sources.items() if source.freshness is Freshness.FRESH}
    evidence = {}
    for unique_id, exposure in sorted(project.exposures.items()):
        upstream = _upstream(project, exposure.parents, through=lambda _: True)
        failed = {failure for uid in upstream for failure in failures.get(uid, ())}
        nearest = _upstream(project, exposure.parents, through=lambda node: node.is_ephemeral)
        read = {uid for uid in nearest if not project.nodes[uid].is_ephemeral}
        evidence[unique_id] = ExposureEvidence(
            failed=tuple(sorted(failed)),
            stale=tuple(sorted(upstream & stale)),
            unconfirmed=tuple(sorted(read - confirmed - failed - stale)),
        )
    return evidence


def _failures_by_node(project: Project, nodes: Mapping[str, NodeEvidence]) -> dict[str, list[str]]:
    """A broken node counts against itself, and a failed test against the nodes that it tests."""
    failures = defaultdict(list)
    for unique_id, node in nodes.items():
        if node.kind not in (NodeKind.TEST, NodeKind.UNIT_TEST):
            if node.state in _BROKEN:
                failures[unique_id].append(unique_id)
        elif node.state in (NodeState.FAILED, NodeState.ERRORED):
            for tested in project.nodes[unique_id].parents:
                failures[tested].append(unique_id)
    return failures


def _upstream(project: Project, start: Iterable[str], through: Callable[[Node], bool]) -> set[str]:
    found: set[str] = set()
    pending = list(start)
    while pending:
        node = project.nodes.get(pending.pop())
        if node and node.unique_id not in found:
            found.add(node.unique_id)
            if through(node):
                pending.extend(node.parents)
    return found
