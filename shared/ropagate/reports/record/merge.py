"""One record for all the dbt projects of an organisation."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple, replace
from typing import NamedTuple, TypeVar

from ropagate.digest import digest
from ropagate.privacy.model import Analysis
from ropagate.privacy.policy.model import Policy
from ropagate.privacy.policy.parties import Controller
from ropagate.privacy.projects.model import TableId
from ropagate.reports.organisation import builders, in_project
from ropagate.reports.record.build import SCOPE, build_record
from ropagate.reports.record.gaps import record_gaps, upstream_gaps
from ropagate.reports.record.model import ActivityEntry, Gap, ProjectLine, Provenance, Record, TableLine
from ropagate.review.due import Progress
from ropagate.review.flow_status import FlowStatus, FlowStatuses
from ropagate.text import listing

Item = TypeVar("Item", bound=Hashable)


class Part(NamedTuple):
    """What `build_record` takes for one project, analysed with the others' summaries."""

    statuses: FlowStatuses
    # Its `project`, or else dbt's name, is the name under which the others' summaries know it.
    provenance: Provenance
    passed: Mapping[str, Sequence[str]] | None = None

    @property
    def project(self) -> str:
        return self.provenance.project or self.statuses.analysis.project


def merge_records(parts: Iterable[Part], provenance: Provenance, *, with_flows: bool = True) -> Record:
    """A record that `render_record` writes in any format. `provenance` says when it is written, and as of when.

    Each activity has its `project`. Elsewhere, tables and activities are named as in "pharmacy: customers". A table
    that one project builds and another reads is listed once, under its builder.
    """
    by_name = {part.project: part for part in sorted(parts, key=lambda part: part.project)}
    analyses = {project: part.statuses.analysis for project, part in by_name.items()}
    built = builders(analyses)
    own = [
        build_record(part.statuses, part.provenance, with_flows=with_flows, passed=part.passed)
        for part in by_name.values()
    ]
    stated = Counter(each.controller for each in own if each.controller)
    controller = max(stated, key=stated.__getitem__, default=None)
    records = [_named(each, _table_names(each.project, analyses, built), controller) for each in own]
    return Record(
        project=provenance.project or ", ".join(by_name),
        projects=tuple(ProjectLine(each.project, each.provenance, each.policy_digest) for each in own),
        provenance=provenance,
        policy_digest=digest({each.project: each.policy_digest for each in own}),
        scope=(SCOPE[0].replace("this dbt project describes", "these dbt projects describe"), *SCOPE[1:]),
        controller=controller,
        security_measures=tuple(
            measure
            for measure in _distinct(each.security_measures for each in own)
            if all(measure in each.security_measures for each in own)
        ),
        gaps=(*_controller_gaps(own, controller), *_upstream_gaps(analyses)),
        activities=tuple(entry for each in records for entry in each.activities),
        outside_activities=_outside([each.outside_activities for each in records if each.outside_activities]),
        blind_spots=_distinct(each.blind_spots for each in records),
        claimed_anonymous=_distinct(each.claimed_anonymous for each in records),
        claimed_not_personal=_distinct(each.claimed_not_personal for each in records),
        categories=dict(sorted({name: kind for each in own for name, kind in each.categories.items()}.items())),
        decisions=tuple(sorted(_distinct(each.decisions for each in records), key=lambda each: each.decided_at)),
        review=_summed(each.review for each in own),
        progress=Progress(
            *map(sum, zip(astuple(Progress(0, 0)), *(astuple(each.progress) for each in own), strict=True))
        ),
        standing_approvals=_distinct(each.standing_approvals for each in records),
        tables=_each_once(records, built),
        linked_tables=_distinct(each.linked_tables for each in records),
        flows=tuple(flow for each in records for flow in each.flows),
    )


def _table_names(project: str, analyses: Mapping[str, Analysis], built: Mapping[TableId, TableId]) -> dict[str, str]:
    """By unique id, and by the name in its own record, which a project's own table keeps if two share it."""
    names = {}
    for uid, table in analyses[project].tables.items():
        owner, own_id = built.get((project, uid), (project, uid))
        names[uid] = in_project(owner, analyses[owner].tables[own_id].name)
        if owner == project or table.name not in names:
            names[table.name] = names[uid]
    return names


def _named(record: Record, names: Mapping[str, str], controller: Controller | None) -> Record:
    project = record.project

    def table(key: str, name: str = "") -> str:
        return names.get(key) or in_project(project, name or key)

    def activities(own: Iterable[str]) -> tuple[str, ...]:
        return tuple(in_project(project, name) for name in own)

    def entry(own: ActivityEntry) -> ActivityEntry:
        return replace(
            own,
            project=project,
            controller=None if record.controller == controller else record.controller,
            origin_tables=tuple(names.get(name, name) for name in own.origin_tables),
            tables=tuple(map(table, own.tables)),
            uses=tuple(replace(use, tables=tuple(map(table, use.tables))) for use in own.uses),
            retention_checks=tuple(replace(each, table=table(each.node, each.table)) for each in own.retention_checks),
        )

    return replace(
        record,
        activities=tuple(map(entry, record.activities)),
        outside_activities=entry(record.outside_activities) if record.outside_activities else None,
        blind_spots=tuple(
            replace(each, table=table(each.node, each.table), activities=activities(each.activities))
            for each in record.blind_spots
        ),
        claimed_anonymous=tuple(replace(each, table=table(each.node)) for each in record.claimed_anonymous),
        claimed_not_personal=tuple(replace(each, table=table(each.node)) for each in record.claimed_not_personal),
        decisions=tuple(
            replace(each, reviewed_activities=activities(each.reviewed_activities)) for each in record.decisions
        ),
        standing_approvals=tuple(
            replace(each, activity=in_project(project, each.activity)) for each in record.standing_approvals
        ),
        tables=tuple(
            replace(each, name=table(each.unique_id), activities=activities(each.activities)) for each in record.tables
        ),
        linked_tables=tuple(
            replace(each, name=table(each.unique_id), activities=activities(each.activities))
            for each in record.linked_tables
        ),
        flows=tuple(
            replace(
                each,
                table=table(each.node),
                origin=each.origin and in_project(project, each.origin),
                activities=activities(each.activities),
            )
            for each in record.flows
        ),
    )


def _controller_gaps(records: Sequence[Record], controller: Controller | None) -> Iterator[Gap]:
    yield from record_gaps(Policy(controller=controller))
    if others := [each.project for each in records if each.controller not in (None, controller)]:
        yield Gap(
            "controller",
            f"The controller's details differ in {listing(others)}, whose activities give their own. "
            "If it is the same controller, state them once, and name that project in 'upstream: policy_from'.",
        )


def _upstream_gaps(analyses: Mapping[str, Analysis]) -> Iterator[Gap]:
    for project, analysis in analyses.items():
        yield from (replace(gap, message=in_project(project, gap.message)) for gap in upstream_gaps(analysis))


def _outside(entries: Sequence[ActivityEntry]) -> ActivityEntry | None:
    if not entries:
        return None
    return replace(
        entries[0],
        project="",
        controller=None,
        purposes=_distinct(each.purposes for each in entries),
        origin_tables=_distinct(each.origin_tables for each in entries),
        uses=tuple(use for each in entries for use in each.uses),
        recipients=_distinct(each.recipients for each in entries),
        security_measures=tuple(
            measure
            for measure in entries[0].security_measures
            if all(measure in each.security_measures for each in entries)
        ),
        review=_summed(each.review for each in entries),
        decisions=tuple(sorted(_distinct(each.decisions for each in entries), key=lambda each: each.decided_at)),
        tables=_distinct(each.tables for each in entries),
        gaps=tuple(_placed(gap, entries) for gap in _distinct(each.gaps for each in entries)),
        retention_checks=_distinct(each.retention_checks for each in entries),
    )


def _placed(gap: Gap, entries: Sequence[ActivityEntry]) -> Gap:
    return replace(gap, message=f"{gap.message} (In {listing(each.project for each in entries if gap in each.gaps)}.)")


def _each_once(records: Sequence[Record], built: Mapping[TableId, TableId]) -> tuple[TableLine, ...]:
    lines = {(record.project, line.unique_id): line for record in records for line in record.tables}
    for read, builder in built.items():
        if read in lines and builder in lines:
            theirs, line = lines.pop(read), lines[builder]
            lines[builder] = replace(
                line,
                categories=tuple(sorted({*line.categories, *theirs.categories})),
                activities=(*line.activities, *theirs.activities),
                recipients=_distinct((line.recipients, theirs.recipients)),
            )
        elif read in lines:
            lines[builder] = lines.pop(read)
    return tuple(sorted(lines.values(), key=lambda line: line.name.lower()))


def _distinct(groups: Iterable[Iterable[Item]]) -> tuple[Item, ...]:
    return tuple(dict.fromkeys(item for group in groups for item in group))


def _summed(counts: Iterable[Mapping[FlowStatus, int]]) -> dict[FlowStatus, int]:
    total = sum(map(Counter, counts), Counter[FlowStatus]())
    return {status: total[status] for status in FlowStatus if total[status]}
