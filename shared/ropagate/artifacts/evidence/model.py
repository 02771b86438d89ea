"""What a build's artifacts show really ran. `Evidence` holds no secret: it is archived, served and shown."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from ropagate.artifacts.documents import Kind
from ropagate.artifacts.model import NodeKind


class Outcome(StrEnum):
    VALID = "valid"
    DRIFTED = "drifted"
    REJECTED = "rejected"


@dataclass(frozen=True, slots=True)
class Drift:
    """One way in which an artifact differs from the schema that it declares. `*` stands for any id or name."""

    field: str
    difference: str


@dataclass(frozen=True, slots=True)
class ArtifactRecord:
    name: str
    outcome: Outcome
    # None for a file that could not be read far enough to tell.
    kind: Kind | None = None
    sha256: str = ""
    schema_version: int | None = None
    dbt_version: str = ""
    invocation_id: str = ""
    generated_at: str = ""
    # Only run results name the command; other artifacts of the same invocation take it from them.
    command: str = ""
    drift: tuple[Drift, ...] = ()
    cause: str = ""
    remedy: str = ""


class NodeState(StrEnum):
    BUILT = "built"
    BUILT_EMPTY = "built_empty"
    CLONED = "cloned"
    REUSED = "reused"
    PARTIAL = "partial"
    NO_OP = "no_op"
    PASSED = "passed"
    WARNED = "warned"
    FAILED = "failed"
    ERRORED = "errored"
    SKIPPED = "skipped"
    NOT_RUN = "not_run"
    UNKNOWN = "unknown"


class Freshness(StrEnum):
    FRESH = "fresh"
    WARNED = "warned"
    STALE = "stale"
    ERRORED = "errored"
    NOT_CHECKED = "not_checked"
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class NodeEvidence:
    kind: NodeKind
    state: NodeState
    # Whether the artifacts show that the node's relation was given rows, or exposes them as a view.
    populated: bool = False
    # The run results that gave the state.
    artifact: str = ""
    invocation_id: str = ""
    completed_at: str = ""
    seconds: float | None = None
    rows_affected: int | None = None
    query_id: str = ""
    failures: int | None = None
    note: str = ""


@dataclass(frozen=True, slots=True)
class SourceEvidence:
    freshness: Freshness
    artifact: str = ""
    loaded_at: str = ""
    checked_at: str = ""


@dataclass(frozen=True, slots=True)
class ExposureEvidence:
    # Anywhere upstream: nodes that errored, were skipped or were partly built, and tests that failed.
    failed: tuple[str, ...] = ()
    # Anywhere upstream: sources past a freshness threshold, or whose check errored.
    stale: tuple[str, ...] = ()
    # Among the relations that it reads directly: those that these runs did not fill, and sources not checked.
    unconfirmed: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class RunEvidence:
    artifact: str
    command: str
    invocation_id: str
    empty: bool
    results: int
    # Results for nodes that the manifest does not have.
    unmatched: int
    wall_clock_seconds: float | None
    summed_node_seconds: float


@dataclass(frozen=True, slots=True)
class Evidence:
    project: str
    artifacts: tuple[ArtifactRecord, ...] = ()
    # Oldest first.
    runs: tuple[RunEvidence, ...] = ()
    nodes: Mapping[str, NodeEvidence] = field(default_factory=dict)
    sources: Mapping[str, SourceEvidence] = field(default_factory=dict)
    exposures: Mapping[str, ExposureEvidence] = field(default_factory=dict)
    # No artifact holds one: it comes with the upload.
    revision: str = ""
