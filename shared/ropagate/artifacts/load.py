"""The one way in for artifacts, from a folder or from a bucket."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from ropagate.artifacts.documents import (
    Document,
    Kind,
    Unreadable,
    find_documents,
    kind_by_name,
    may_be_artifact,
    read_documents,
)
from ropagate.artifacts.evidence.model import ArtifactRecord, Outcome
from ropagate.artifacts.evidence.runs import FreshnessCheck, Run, read_freshness, read_run
from ropagate.artifacts.manifest import parse_times, read_project
from ropagate.artifacts.model import Project
from ropagate.artifacts.relations import ExternalSources
from ropagate.artifacts.validation.validate import validate
from ropagate.artifacts.written import read_written
from ropagate.errors import UnusableInput

_Named = TypeVar("_Named", Document, ArtifactRecord)


@dataclass(frozen=True, slots=True)
class Artifacts:
    project: Project
    manifest: ArtifactRecord
    # Of every artifact that was used, the manifest included.
    records: tuple[ArtifactRecord, ...]
    # Both oldest first.
    runs: tuple[Run, ...]
    freshness: tuple[FreshnessCheck, ...]
    # When dbt last parsed each node, in seconds since the epoch.
    parsed_at: Mapping[str, float]


def is_artifact_name(name: str) -> bool:
    """Whether to pass a file of this name to `load_artifacts`, which goes by what the file declares."""
    return may_be_artifact(name)


def load_artifacts(files: Mapping[str, bytes]) -> Artifacts:
    artifacts = _read(_choose(read_documents(files)))
    return replace(artifacts, project=replace(artifacts.project, written=read_written(files)))


def validate_artifacts(files: Mapping[str, bytes], all_expected: bool = False) -> list[ArtifactRecord]:
    """The outcome for every artifact, rejected ones too. With `all_expected`, any other file is rejected."""
    return [
        ArtifactRecord(found.name, Outcome.REJECTED, cause=found.error.cause, remedy=found.error.remedy)
        if isinstance(found, Unreadable)
        else validate(found)
        for found in find_documents(files, all_expected)
    ]


def check_folder_contents(records: Sequence[ArtifactRecord]) -> None:
    """Artifacts that are each sound may still be unusable together."""
    _choose(records)
    is_promised = any(kind_by_name(record.name) is Kind.MANIFEST for record in records)
    if is_promised and not any(record.kind is Kind.MANIFEST for record in records):
        raise _no_manifest(records)


def _choose(artifacts: Iterable[_Named]) -> list[_Named]:
    """A build has one manifest and one catalog: the one under dbt's own name, if there are several."""
    chosen: list[_Named] = []
    for artifact in artifacts:
        rival = next((other for other in chosen if other.kind is artifact.kind), None)
        if not rival or artifact.kind in (Kind.RUN_RESULTS, Kind.SOURCES):
            chosen.append(artifact)
        elif kind_by_name(artifact.name) or kind_by_name(rival.name) is not rival.kind:
            raise UnusableInput(
                f"{rival.name} and {artifact.name} each declare a {artifact.kind}, and they differ.",
                "Keep one build's artifacts in a folder, and remove or replace the other file.",
            )
    return chosen


def _no_manifest(artifacts: Iterable[_Named]) -> UnusableInput:
    misnamed = [f" {each.name} declares {each.kind}." for each in artifacts if kind_by_name(each.name) is Kind.MANIFEST]
    return UnusableInput(
        f"There is no manifest among the artifacts.{''.join(misnamed)}",
        "Run `dbt compile`, and use the manifest.json in its target folder.",
    )


def _accepted(records: Sequence[ArtifactRecord]) -> dict[str, ArtifactRecord]:
    for record in records:
        if record.outcome is Outcome.REJECTED:
            raise UnusableInput(record.cause, record.remedy)
    commands = {record.invocation_id: record.command for record in records if record.invocation_id and record.command}
    return {
        record.name: replace(record, command=record.command or commands.get(record.invocation_id, ""))
        for record in records
    }


def _read(documents: Sequence[Document]) -> Artifacts:
    manifest = next((document for document in documents if document.kind is Kind.MANIFEST), None)
    if not manifest:
        raise _no_manifest(documents)
    records = _accepted([validate(document) for document in documents])
    by_age = sorted(documents, key=lambda document: (records[document.name].generated_at, document.name))
    external = ExternalSources(manifest.content)
    runs = tuple(
        read_run(each.content, records[each.name], external) for each in by_age if each.kind is Kind.RUN_RESULTS
    )
    checks = tuple(read_freshness(each.content, records[each.name]) for each in by_age if each.kind is Kind.SOURCES)
    catalog = next((each.content for each in documents if each.kind is Kind.CATALOG), None)
    told_to_store = {unique_id for run in runs if run.stores_failures for unique_id in run.results}
    return Artifacts(
        project=read_project(manifest.content, catalog, told_to_store),
        manifest=records[manifest.name],
        records=tuple(records.values()),
        runs=runs,
        freshness=checks,
        parsed_at=parse_times(manifest.content),
    )
