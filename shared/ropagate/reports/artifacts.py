"""How each artifact is described, by `validate` and in evidence."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from ropagate.artifacts.evidence.model import ArtifactRecord, Outcome
from ropagate.reports.escape import one_line

_DRIFT_SHOWN = 5


def artifact_json(record: ArtifactRecord) -> dict[str, Any]:
    return asdict(record) | {"drift": [asdict(drift) for drift in record.drift]}


def validation_json(records: Sequence[ArtifactRecord]) -> dict[str, Any]:
    return {
        "format_version": 1,
        "outcome": max((record.outcome for record in records), key=list(Outcome).index, default=Outcome.VALID),
        "artifacts": [artifact_json(record) for record in records],
    }


def validation_text(records: Sequence[ArtifactRecord]) -> str:
    lines = []
    for record in records:
        lines.append(artifact_line(record))
        lines += [f"  {one_line(drift.field)}: {drift.difference}" for drift in record.drift[:_DRIFT_SHOWN]]
        if len(record.drift) > _DRIFT_SHOWN:
            lines.append(f"  and {len(record.drift) - _DRIFT_SHOWN} more, which --format json lists")
        if record.outcome is Outcome.DRIFTED:
            lines.append("  Accepted: none of this affects what ropagate reads.")
    return "\n".join(lines)


def artifact_line(record: ArtifactRecord) -> str:
    facts = [
        record.kind and f"{record.kind} v{record.schema_version}",
        record.dbt_version and f"dbt {record.dbt_version}",
    ]
    known = ", ".join(filter(None, facts))
    return f"{one_line(record.name)}: {record.outcome}" + (f" ({known})" if known else "")
