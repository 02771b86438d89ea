"""Puts builds in order, and finds the one that a new build is compared with."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from ropagate.errors import UnusableInput
from ropagate.service.marker import BranchKind
from ropagate.service.ports import ItemStore
from ropagate.service.schemas.builds import BuildRef
from ropagate.service.store.items import (
    BuildInputs,
    ProjectItem,
    StoredBuild,
    baselines,
    default_builds,
    revision_key,
    sortable,
)

_SHORTEST_ABBREVIATION = 7
_PAGE = 20


@dataclass(frozen=True, slots=True)
class Bases:
    # None for the first baseline.
    base: StoredBuild | None
    # The default-branch build that is nearest to it, and so knows best what it left uncompiled.
    nearest: StoredBuild | None
    # The pull request's merge base is unknown, so any recent default-branch build would do.
    is_guess: bool = False
    # Their rules judge it too, whatever merge base it names: the newest default-branch build, and the baseline.
    judges: tuple[StoredBuild, ...] = ()


def order_of(table: ItemStore, project: str, ref: BuildRef, inputs: BuildInputs, sequence: int) -> str:
    """The same files for the same default-branch revision keep their place, however late they are sent again."""
    revision = ref.commit.revision if ref.scope is BranchKind.DEFAULT else None
    earlier = StoredBuild.at(table, revision_key(project, revision)) if revision else None
    if earlier and earlier.inputs.files == inputs.files:
        place = "#".join(earlier.order.split("#")[:3])
        return f"{place}#{sequence:012}"
    return f"{sortable(ref.commit.commit_time or ref.uploaded_at)}#{sortable(ref.uploaded_at)}#{sequence:012}"


def choose_bases(table: ItemStore, item: ProjectItem, ref: BuildRef, order: str) -> Bases:
    if ref.scope is BranchKind.BRANCH:
        if not item.newest:
            raise UnusableInput(
                f"The project {item.project} has no baseline to compare this pull request with.",
                "Upload a build of the default branch first, then this one again.",
            )
        merge_base = _at_revision(table, item.project, ref.commit.merge_base)
        judges = tuple(filter(None, (item.newest, item.baseline)))
        return Bases(merge_base or item.newest, item.newest, is_guess=not merge_base, judges=judges)
    if not item.baseline or not item.newest or order > item.newest.order:
        return Bases(item.baseline, item.newest, judges=(item.newest,) if item.newest else ())
    nearest = _last_before(table, default_builds(item.project), order)
    if order > item.baseline.order:
        return Bases(item.baseline, nearest, judges=(nearest,) if nearest else ())
    return Bases(_last_before(table, baselines(item.project), order) or item.baseline, nearest)


def _at_revision(table: ItemStore, project: str, revision: str | None) -> StoredBuild | None:
    if not revision:
        return None
    key = revision_key(project, revision)
    if exact := StoredBuild.at(table, key):
        return exact
    longer = table.query(key.partition, prefix=key.sort, limit=2) if len(revision) >= _SHORTEST_ABBREVIATION else []
    return StoredBuild.of(longer[0]) if len(longer) == 1 else None


def _last_before(table: ItemStore, partition: str, order: str) -> StoredBuild | None:
    rows = table.query(partition, after=order, descending=True, limit=1)
    return StoredBuild.of(rows[0]) if rows else None


def default_build_at(table: ItemStore, project: str, moment: datetime) -> StoredBuild | None:
    """The newest default-branch build as of then, and of that commit's the one that saw other projects as of then."""
    found = None
    for build in _default_builds_until(table, project, moment):
        if found and build.effective_at != found.effective_at:
            break
        found = build
        if not build.linked_at or build.linked_at <= moment:
            break
    return found


def _default_builds_until(table: ItemStore, project: str, moment: datetime) -> Iterator[StoredBuild]:
    after = sortable(moment) + "~"
    while rows := table.query(default_builds(project), after=after, descending=True, limit=_PAGE):
        # The bucket rounds upload times down to the second, so the order alone would admit a build too early.
        yield from (build for build in map(StoredBuild.of, rows) if build.effective_at <= moment)
        after = rows[-1].key.sort


def activity_starts(table: ItemStore, item: ProjectItem, activities: Iterable[str]) -> dict[str, datetime]:
    """Format 1 did not note when an activity came, so each counts from the project's first baseline."""
    if item.activity_starts is not None:
        return item.activity_starts
    first = map(StoredBuild.of, table.query(baselines(item.project), limit=1))
    return next((dict.fromkeys(activities, build.received_at) for build in first), {})
