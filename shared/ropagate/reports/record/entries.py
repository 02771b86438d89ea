"""One activity's entry in the record, from its groups of alike flows."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from operator import attrgetter

from ropagate.privacy.model import Analysis, Origin
from ropagate.privacy.obligations import Binding, Recipient, StatedBy, declared_values
from ropagate.privacy.policy.details import Details
from ropagate.privacy.policy.model import Activity, Obligations
from ropagate.privacy.screening import Screening, screen
from ropagate.reports.inventory import FORMS, SHAPED, came_from, category_of, recipients_in, signatures_of
from ropagate.reports.record.gaps import activity_gaps, binding_gaps
from ropagate.reports.record.model import ActivityEntry, Gap, Use
from ropagate.review.due import Due
from ropagate.review.flow_status import Alike, FlowStatus, FlowStatuses

# A group, with its binding to the activity in hand.
Bound = tuple[Alike, Binding]


def table_order(alike: Alike) -> tuple[str, str, str]:
    return alike.group.table.name.lower(), alike.group.table.unique_id, alike.group.category


def counts_of(groups: Iterable[Alike]) -> dict[FlowStatus, int]:
    counts: Counter[FlowStatus] = Counter()
    for alike in groups:
        counts[alike.status] += len(alike.group.flows)
    return {status: counts[status] for status in FlowStatus if counts[status]}


def activity_entry(statuses: FlowStatuses, name: str | None, due: Due | None, broken: Sequence[Gap]) -> ActivityEntry:
    analysis = statuses.analysis
    activity = None if name is None else analysis.policy.activities[name]
    stated = activity or Activity.model_construct(select=())
    bound = sorted(statuses.by_activity[name], key=lambda each: table_order(each[0]))
    groups = [alike for alike, _ in bound]
    uses = _uses(analysis, bound, stated.compatibility)
    purposes = [use.obligations.purpose for use in uses] or [stated.purpose]
    origins = {origin for alike in groups for origin in map(attrgetter("origin"), alike.group.flows)}
    parties = tuple(Recipient(party.name, "party", party.outside) for party in stated.recipients)
    screening = screen(analysis, activity, [alike.group for alike in groups]) if activity else Screening()
    return ActivityEntry(
        name=name,
        owner=stated.owner,
        declared=Obligations().model_copy(update=declared_values(stated)),
        purposes=tuple(dict.fromkeys(filter(None, purposes))),
        data_subjects=stated.data_subjects,
        data_source=stated.data_source,
        origin_tables=tuple(
            sorted({name for origin in origins if origin.column for name in _first_held_in(analysis, origin)})
        ),
        uses=uses,
        recipients=recipients_in(binding for _, binding in bound) or parties,
        security_measures=tuple(dict.fromkeys((*stated.security_measures, *analysis.policy.security_measures))),
        impact_assessment=stated.impact_assessment,
        review=counts_of(groups),
        decisions=signatures_of(alike.decision for alike in groups),
        tables=_table_names(groups),
        gaps=(*broken, *activity_gaps(analysis.policy, activity, uses, screening)),
        details=Details().model_copy(update={field: getattr(stated, field) for field in Details.model_fields}),
        parties=stated.recipients,
        screening=screening,
        due=due,
    )


def _first_held_in(analysis: Analysis, origin: Origin) -> list[str]:
    return [each.rpartition(".")[0] for each in came_from(analysis, origin)] or [analysis.tables[origin.node].name]


def _uses(analysis: Analysis, bound: Sequence[Bound], compatibility: str | None) -> tuple[Use, ...]:
    alike_uses: dict[tuple[str, Obligations], list[Bound]] = defaultdict(list)
    for alike, binding in bound:
        alike_uses[alike.group.category, binding.obligations].append((alike, binding))
    uses = [_use(analysis, category, each, compatibility) for (category, _), each in alike_uses.items()]
    return tuple(sorted(uses, key=lambda use: (not use.category.article, use.category.label.lower(), -len(use.tables))))


def _use(analysis: Analysis, category: str, bound: Sequence[Bound], compatibility: str | None) -> Use:
    groups = [alike for alike, _ in bound]
    distinct = {(id(binding), alike.group.days_at_origin): binding for alike, binding in bound}
    bindings = distinct.values()
    obligations = bound[0][1].obligations
    forms = {flow.form if flow.column else SHAPED for alike in groups for flow in alike.group.flows}
    gaps = (gap for (_, days), binding in distinct.items() for gap in binding_gaps(binding, (category,), days))
    return Use(
        category=category_of(analysis, category),
        forms=tuple(form for form in FORMS if form in forms),
        obligations=obligations,
        sources={
            field: tuple(source for source in StatedBy if any(each.sources.get(field) is source for each in bindings))
            for field in declared_values(obligations)
        },
        recipients=recipients_in(bindings),
        tables=_table_names(groups),
        review=counts_of(groups),
        gaps=tuple(dict.fromkeys(gaps)),
        collected_for=tuple(sorted({purpose for binding in bindings for purpose in binding.collected_for})),
        compatibility=tuple(dict.fromkeys(_why(alike) or compatibility for alike, each in bound if each.collected_for)),
    )


def _why(alike: Alike) -> str | None:
    return alike.decision.compatibility if alike.decision else None


def _table_names(groups: Sequence[Alike]) -> tuple[str, ...]:
    return tuple({alike.group.table.unique_id: alike.group.table.name for alike in groups}.values())
