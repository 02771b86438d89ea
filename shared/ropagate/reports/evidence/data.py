"""What really ran, joined to where personal data is."""

from collections import Counter
from collections.abc import Collection
from dataclasses import asdict
from typing import Any

from ropagate.artifacts.evidence.model import Evidence, NodeEvidence, NodeState
from ropagate.privacy.model import Analysis
from ropagate.reports.artifacts import artifact_json


def evidence_json(evidence: Evidence, analysis: Analysis | None, unapproved: Collection[str] = ()) -> dict[str, Any]:
    """`unapproved` holds the ids of nodes with undecided or rejected changes.

    Without an analysis, all that concerns personal data is null: unknown is not none.
    """
    held = _categories_held(analysis) if analysis else None
    return {
        "format_version": 1,
        "project": evidence.project,
        "revision": evidence.revision or None,
        "artifacts": [artifact_json(record) for record in evidence.artifacts],
        "runs": [asdict(run) for run in evidence.runs],
        "summary": dict(Counter(node.state.value for node in evidence.nodes.values()).most_common()),
        "nodes": {uid: _node_json(node) | _personal_data(uid, held) for uid, node in evidence.nodes.items()},
        "sources": {uid: asdict(source) | _personal_data(uid, held) for uid, source in evidence.sources.items()},
        "exposures": {
            uid: {reason: list(ids) for reason, ids in asdict(exposure).items()}
            for uid, exposure in evidence.exposures.items()
        },
        "personal_data": None if held is None else _built_or_not(evidence, held),
        "built_without_approval": sorted(
            uid for uid in set(unapproved) if uid in evidence.nodes and evidence.nodes[uid].populated
        ),
    }


def _node_json(node: NodeEvidence) -> dict[str, Any]:
    """Most nodes of a partial run have only a state."""
    return {name: value for name, value in asdict(node).items() if value not in (None, "")}


def _categories_held(analysis: Analysis) -> dict[str, list[str]]:
    return {
        uid: sorted(categories)
        for uid, table in analysis.tables.items()
        if not table.is_ephemeral and (categories := {flow.category for flow in table.flows} | set(table.shaped_by))
    }


def _personal_data(unique_id: str, held: dict[str, list[str]] | None) -> dict[str, list[str] | None]:
    return {"personal_data": None if held is None else held.get(unique_id, [])}


def _built_or_not(evidence: Evidence, held: Collection[str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {"built": [], "not_built": [], "unknown": []}
    for uid, node in evidence.nodes.items():
        if uid in held:
            group = "built" if node.populated else "unknown" if node.state is NodeState.UNKNOWN else "not_built"
            groups[group].append(uid)
    return groups
