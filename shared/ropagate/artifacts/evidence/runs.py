"""Reads validated run results and freshness results. Messages are never read: they can quote rows."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime

from ropagate.artifacts.documents import Json
from ropagate.artifacts.evidence.model import ArtifactRecord, Freshness, SourceEvidence
from ropagate.artifacts.relations import ExternalSources

_FRESHNESS = {
    "pass": Freshness.FRESH,
    "warn": Freshness.WARNED,
    "error": Freshness.STALE,
    "runtimeerror": Freshness.ERRORED,
}


@dataclass(frozen=True, slots=True)
class Result:
    status: str
    seconds: float | None
    completed_at: str
    failures: int | None
    has_response: bool
    rows_affected: int | None
    query_id: str
    compiled_code: str | None = field(repr=False)


@dataclass(frozen=True, slots=True)
class Run:
    artifact: ArtifactRecord
    # None where the run does not say, as on dbt v2.
    empty: bool | None
    stores_failures: bool
    wall_clock_seconds: float | None
    results: Mapping[str, Result]


@dataclass(frozen=True, slots=True)
class FreshnessCheck:
    artifact: ArtifactRecord
    sources: Mapping[str, SourceEvidence]


def read_run(content: Json, artifact: ArtifactRecord, external: ExternalSources) -> Run:
    arguments = content.get("args") or {}
    return Run(
        artifact=artifact,
        empty=bool(arguments.get("empty")) if "empty" in arguments or artifact.dbt_version.startswith("1.") else None,
        stores_failures=bool(arguments.get("store_failures")),
        wall_clock_seconds=content.get("elapsed_time"),
        results={raw["unique_id"]: _result(raw, external) for raw in content["results"]},
    )


def read_freshness(content: Json, artifact: ArtifactRecord) -> FreshnessCheck:
    sources = {
        raw["unique_id"]: SourceEvidence(
            freshness=_FRESHNESS.get(_status(raw), Freshness.UNKNOWN),
            artifact=artifact.name,
            loaded_at=utc_time(raw.get("max_loaded_at")),
            checked_at=utc_time(raw.get("snapshotted_at")),
        )
        for raw in content["results"]
    }
    return FreshnessCheck(artifact, sources)


def command_of(content: Json) -> str:
    arguments = content.get("args")
    if not isinstance(arguments, dict):
        return ""
    names = [plain_word(arguments.get(key)) for key in ("which", "rpc_method", "command")]
    # Old dbt Cloud says `rpc` for everything, and sometimes names the method too.
    command = next((name for name in names if name not in ("", "rpc", "cli_args")), names[0])
    return command.lower().removeprefix("docs.")


def plain_word(value: object) -> str:
    """An id, a version or a command's name. Anything longer or odder is dropped, not shown."""
    return value if isinstance(value, str) and re.fullmatch(r"[\w.:+/-]{1,200}", value) else ""


def utc_time(value: object) -> str:
    """In one fixed format, so that times sort as text. Empty if it is not a time."""
    try:
        time = datetime.fromisoformat(str(value))
        return (time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)).isoformat(timespec="microseconds")
    except (ValueError, OverflowError):
        return ""


def _result(raw: Json, external: ExternalSources) -> Result:
    response = raw.get("adapter_response") or {}
    return Result(
        status=_status(raw),
        seconds=raw.get("execution_time"),
        completed_at=max((utc_time(step.get("completed_at")) for step in raw.get("timing") or ()), default=""),
        failures=_count(raw.get("failures")),
        has_response=bool(response),
        rows_affected=_count(response.get("rows_affected")),
        query_id=plain_word(response.get("query_id") or response.get("job_id")),
        compiled_code=external.named_in(raw.get("compiled_code")),
    )


def _status(raw: Json) -> str:
    """dbt 1 writes `runtime error`, and dbt v2 capitalises."""
    return re.sub(r"[ _-]", "", raw["status"].lower())


def _count(value: object) -> int | None:
    """Adapters say -1 for a count that they do not know."""
    return value if type(value) is int and value >= 0 else None
