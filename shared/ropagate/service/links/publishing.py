"""Publishes the newest default-branch build of a project."""

import base64
from collections.abc import Iterator
from dataclasses import replace

from ropagate.privacy.analyse import Analyser
from ropagate.privacy.handles.crossing import with_pointers
from ropagate.privacy.model import Analysis
from ropagate.privacy.projects.model import OfferedTable, Published
from ropagate.privacy.projects.publish import publish
from ropagate.review.stored import dump_published, load_published
from ropagate.service.links.neighbours import Neighbours
from ropagate.service.ports import Bucket
from ropagate.service.store.archive import LeftBehind, fetch, fetch_document
from ropagate.service.store.items import StoredBuild
from ropagate.service.store.publications import Names, Publication, version_of
from ropagate.service.store.transaction import Transaction

_MOST_BYTES_INLINE = 16 * 1024


def summary_objects(
    bucket: Bucket, project: str, analyser: Analyser, analysis: Analysis, left: LeftBehind, previous: StoredBuild | None
) -> dict[str, bytes]:
    """By the names of StoredBuild's fields. A project with many readers then reads none of their tables."""
    summary = with_pointers(publish(analyser, project), analysis, analyser.tracing.links)
    tables = (*summary.tables, *_still_there(bucket, summary, left, previous))
    offered, taken = replace(summary, tables=tables, taken=()), Published(project, taken=summary.taken)
    return {"offered": dump_published(offered), "taken": dump_published(taken)}


def _still_there(
    bucket: Bucket, summary: Published, left: LeftBehind, previous: StoredBuild | None
) -> Iterator[OfferedTable]:
    """dbt drops no table whose model is gone, so deleting a model must not clear the marks of those who read it."""
    names = _names_of(left) - summary.outline.offers
    if names and previous and previous.offered:
        for table in load_published(fetch(bucket, previous.offered)).tables:
            if kept := names.intersection(table.names):
                yield replace(table, names=tuple(sorted(kept)))


def _names_of(left: LeftBehind) -> set[str]:
    return {table.relation.lower() for table in left.tables}


def put_publication(transaction: Transaction, build: StoredBuild, neighbours: Neighbours) -> None:
    project, keys = transaction.item.project, (build.offered, build.taken)
    last = Publication.at(transaction.service.table, Publication.key(project))
    since = min(max(build.effective_at, build.linked_at or build.effective_at), transaction.now)
    taken = fetch(transaction.service.bucket, build.taken)
    publication = Publication(
        project=project,
        sequence=transaction.sequence,
        outline=neighbours.outline,
        left=Names.of(_names_of(fetch_document(transaction.service.bucket, build.left_behind, LeftBehind))),
        offered=build.offered,
        taken=build.taken,
        taken_inline=base64.b64encode(taken).decode() if len(taken) <= _MOST_BYTES_INLINE else "",
        since=last.since if last and version_of((last.offered, last.taken)) == version_of(keys) else since,
        read=neighbours.versions,
    )
    transaction.put(publication.row())
