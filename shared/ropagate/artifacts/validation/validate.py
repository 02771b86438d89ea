"""Judges an artifact twice: by the fields that we read, and by the schema version that it declares."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path

import msgspec

from ropagate.artifacts import limits
from ropagate.artifacts.documents import Document, Json, Kind
from ropagate.artifacts.evidence.model import ArtifactRecord, Drift, Outcome
from ropagate.artifacts.evidence.runs import command_of, plain_word, utc_time
from ropagate.artifacts.model import NodeKind
from ropagate.artifacts.validation.by_entry import PiecewiseSchema
from ropagate.artifacts.validation.messages import describe_drift, explain_fault
from ropagate.artifacts.validation.required_fields import READ_FIELDS
from ropagate.errors import UnusableInput
from ropagate.graph import Cycle, parents_first

SCHEMAS = Path(__file__).with_name("schemas")
VERSIONS = {
    Kind.MANIFEST: range(4, 13),
    Kind.RUN_RESULTS: range(4, 7),
    Kind.CATALOG: range(1, 2),
    Kind.SOURCES: range(3, 4),
}
# Previews of dbt v2 declare a v20 that was never published.
_READ_AS = {(Kind.MANIFEST, 20): 12}
_FAULTS_SHOWN = 5
_DATA_KINDS = (NodeKind.MODEL, NodeKind.SNAPSHOT, NodeKind.SEED)
_WRITE_AGAIN = "Have dbt write the file again, and check whatever edits it on the way."


def validate(document: Document) -> ArtifactRecord:
    record = _identify(document)
    version = _READ_AS.get((document.kind, document.version), document.version)
    try:
        _check_version(document, version)
        _check_node_count(document)
        _check_read_fields(document)
        if document.kind is Kind.MANIFEST:
            _check_graph(document)
    except UnusableInput as error:
        return replace(record, outcome=Outcome.REJECTED, cause=error.cause, remedy=error.remedy)
    drift = describe_drift(declared_schema(document.kind, version).failures(document.content))
    if version != document.version:
        drift = (Drift("metadata.dbt_schema_version", f"read as v{version}"), *drift)
    return replace(record, outcome=Outcome.DRIFTED, drift=drift) if drift else record


@cache
def declared_schema(kind: Kind, version: int) -> PiecewiseSchema:
    return PiecewiseSchema(msgspec.json.decode((SCHEMAS / f"{kind}-v{version}.json").read_bytes()))


@cache
def _read_fields(kind: Kind) -> PiecewiseSchema:
    return PiecewiseSchema(READ_FIELDS[kind])


def _identify(document: Document) -> ArtifactRecord:
    metadata = document.content["metadata"]
    return ArtifactRecord(
        name=document.name,
        outcome=Outcome.VALID,
        kind=document.kind,
        sha256=document.sha256,
        schema_version=document.version,
        dbt_version=plain_word(metadata.get("dbt_version")),
        invocation_id=plain_word(metadata.get("invocation_id")),
        generated_at=utc_time(metadata.get("generated_at")),
        command=command_of(document.content),
    )


def _check_version(document: Document, version: int) -> None:
    known = VERSIONS[document.kind]
    if version not in known:
        span = f"v{known[0]} to v{known[-1]}" if len(known) > 1 else f"v{known[0]}"
        is_old = version < known[0]
        raise UnusableInput(
            f"{document.name} is too {'old' if is_old else 'new'}. It declares {document.kind} v{version}, "
            f"an unsupported schema version: ropagate reads {span}.",
            "Write it with dbt 1.0 or later." if is_old else "Upgrade ropagate, or use an earlier dbt.",
        )


def _check_node_count(document: Document) -> None:
    sections = [section for section in document.content.values() if isinstance(section, dict | list)]
    if max(map(len, sections)) > limits.MAX_NODES:
        raise UnusableInput(
            f"{document.name} has more than the limit of {limits.MAX_NODES:,} nodes.", "Split the dbt project."
        )


def _check_read_fields(document: Document) -> None:
    failures = list(islice(_read_fields(document.kind).failures(document.content), _FAULTS_SHOWN + 1))
    faults = [explain_fault(piece) for piece in failures]
    if not faults and document.kind is Kind.MANIFEST:
        faults = list(islice(_mistyped_nodes(document.content), _FAULTS_SHOWN + 1))
    if faults:
        listed = "; ".join(faults[:_FAULTS_SHOWN]) + ("; and more" if len(faults) > _FAULTS_SHOWN else "")
        raise UnusableInput(
            f"{document.name} is not a usable {document.kind} v{document.version}: {listed}.", _WRITE_AGAIN
        )


def _mistyped_nodes(manifest: Json) -> Iterator[str]:
    """A new type of node is drift. A model that claims to be one would vanish with all that it holds."""
    for unique_id, node in manifest["nodes"].items():
        kind = unique_id.partition(".")[0]
        # Not `== kind`: another project's seed is a model here.
        if kind in _DATA_KINDS and node["resource_type"] not in _DATA_KINDS:
            yield f"{unique_id}: resource_type should be {kind}"


def _check_graph(document: Document) -> None:
    nodes = document.content["nodes"]
    parents = {
        unique_id: node["depends_on"]["nodes"]
        for unique_id, node in nodes.items()
        if node["resource_type"] in (NodeKind.MODEL, NodeKind.SNAPSHOT)
    }
    try:
        parents_first(parents)
    except Cycle as error:
        cycle = error.path
        shown = " -> ".join(cycle[:10]) + (" -> ..." if len(cycle) > 10 else "")
        raise UnusableInput(
            f"The models in {document.name} depend on each other in a cycle: {shown}.",
            "Remove one of those refs, and run `dbt compile` again.",
        ) from None
