"""Data that another project merged without approval. Its question is asked there, and shows on the flows below too."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from ropagate.privacy.model import Analysis, Flow
from ropagate.review.changes import ChangeKind
from ropagate.review.decisions import DecidedChange, Decision, Outcome
from ropagate.service.errors import Expired
from ropagate.service.ports import Service
from ropagate.service.queries.projects import all_projects
from ropagate.service.store.archive import fetch_analysis, fetch_changes
from ropagate.service.store.builds import default_build_at
from ropagate.service.store.decisions import DecisionStore
from ropagate.service.store.items import ProjectItem, StoredBuild

_BRINGING = (ChangeKind.FLOW_ADDED, ChangeKind.FORM_WIDENED, ChangeKind.LOGIC_CHANGED)


class Unapproved(NamedTuple):
    project: str
    # None while it is undecided.
    rejection: Decision | None


# By table, column in lower case, and category.
Columns = dict[tuple[str, str, str], Unapproved]


class Upstream:
    """One serves all the projects of a request, and looks at each once."""

    def __init__(self, service: Service, as_of: datetime | None) -> None:
        self._service, self._as_of = service, as_of
        self._known: dict[str, Columns] = {}

    def unapproved_in(self, build: StoredBuild) -> dict[str, Unapproved]:
        """By the keys of the build's flows."""
        return {flow.key: found for flow, found in self._inherited(build)}

    @cached_property
    def _items(self) -> dict[str, ProjectItem]:
        return {item.project: item for item in all_projects(self._service)}

    def _inherited(self, build: StoredBuild) -> Iterable[tuple[Flow, Unapproved]]:
        above = {project: found for project in build.reads if (found := self._columns_of(project))}
        return _below(fetch_analysis(self._service.bucket, build.analysis), above) if above else ()

    def _columns_of(self, project: str) -> Columns:
        if project not in self._known:
            self._known[project] = {}  # Projects may read each other.
            item, as_of = self._items.get(project), self._as_of
            build = item and (default_build_at(self._service.table, project, as_of) if as_of else item.newest)
            with suppress(Expired):
                if item and build:
                    inherited = {_column(flow.key): found for flow, found in self._inherited(build)}
                    self._known[project] = inherited | dict(self._own(item, build))
        return self._known[project]

    def _own(self, item: ProjectItem, build: StoredBuild) -> Iterator[tuple[tuple[str, str, str], Unapproved]]:
        is_baseline = item.baseline and item.baseline.order == build.order
        if is_baseline and not (self._as_of or item.live_pending or item.live_rejected):
            return
        bucket, moment = self._service.bucket, self._as_of or self._service.clock()
        changes = [each for each in fetch_changes(bucket, build.changes) if each.kind in _BRINGING]
        for each in DecisionStore(bucket, item).judge(changes, build.sequence, moment, self._as_of).changes:
            if each.is_pending or each.is_rejected:
                yield from ((_column(key), Unapproved(item.project, each.decision)) for key in each.change.flows)


def _column(key: str) -> tuple[str, str, str]:
    node, column, *_, category = key.split("|")
    return node, column, category


def _below(analysis: Analysis, above: Mapping[str, Columns]) -> Iterator[tuple[Flow, Unapproved]]:
    for flow in analysis.flows():
        for project, uid in analysis.tables[flow.origin.node].upstream:
            if found := above.get(project, {}).get((uid, flow.origin.column.lower(), flow.category)):
                yield flow, found


def as_rejections(flows: Mapping[str, Unapproved]) -> list[Decision]:
    """Without the reviewer's name or words, which this project's CI role has no business reading."""
    keys: dict[tuple[str, str, datetime], list[str]] = {}
    for key, (project, rejection) in flows.items():
        if rejection:
            keys.setdefault((project, rejection.id, rejection.decided_at), []).append(key)
    return [
        Decision(
            id=decision,
            outcome=Outcome.REJECTED,
            reviewer=f"a reviewer of {project}",
            reason=f"It was rejected in the project {project}, which the data comes from.",
            decided_at=decided_at,
            changes=(DecidedChange(fingerprint=decision, flows=tuple(own)),),
        )
        for (project, decision, decided_at), own in keys.items()
    ]
