"""When each activity is to be reviewed again, what has changed in it since, and how far the first review has come."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import StrEnum

from ropagate import labels
from ropagate.digest import digest
from ropagate.privacy.obligations import declared_values
from ropagate.privacy.policy.model import Obligations
from ropagate.review.activity_names import ActivitySeen, current_name, require_activities, trace_of
from ropagate.review.deciding import decide
from ropagate.review.decisions import Decision, Outcome
from ropagate.review.flow_status import Alike, FlowStatuses
from ropagate.review.wording import obligation_value
from ropagate.text import listing

_MOST_NAMES = 8


class DueStatus(StrEnum):
    # Nothing has started its clock.
    NEVER_REVIEWED = "never_reviewed"
    DUE = "due"
    NOT_DUE = "not_due"


@dataclass(frozen=True, slots=True)
class Progress:
    """A flow is reviewed once it is approved and its obligations are complete."""

    reviewed: int
    flows: int
    # Tables that are personal data by their keys alone.
    linked_reviewed: int = 0
    linked_tables: int = 0

    @property
    def is_complete(self) -> bool:
        return (self.reviewed, self.linked_reviewed) == (self.flows, self.linked_tables)


@dataclass(frozen=True, slots=True)
class Due:
    activity: str
    status: DueStatus
    every_days: int
    due_at: datetime | None
    # Of the activity as a whole.
    reviewed_at: datetime | None
    reviewer: str | None
    # Sentences. None where it is not known how the activity stood then.
    changes: tuple[str, ...] | None
    # The ids of the later decisions on its flows.
    decided_since: tuple[str, ...]
    progress: Progress


def progress_of(groups: Iterable[Alike], linked: Sequence[Alike] = ()) -> Progress:
    counts = [(len(alike.group.flows), alike.is_reviewed) for alike in groups]
    return Progress(
        reviewed=sum(count for count, is_reviewed in counts if is_reviewed),
        flows=sum(count for count, _ in counts),
        linked_reviewed=sum(alike.is_reviewed for alike in linked),
        linked_tables=len(linked),
    )


def due_dates(statuses: FlowStatuses, now: datetime, starts: Mapping[str, datetime] | None = None) -> dict[str, Due]:
    """Counted from an activity's last review, else from its start or the oldest approval of its flows."""
    reviews, names = last_reviews(statuses), sorted(statuses.analysis.policy.activities)
    return {name: _due(statuses, name, reviews.get(name), now, (starts or {}).get(name)) for name in names}


def last_reviews(statuses: FlowStatuses) -> dict[str | None, tuple[Decision, ActivitySeen | None]]:
    """Of each activity as a whole, under its present name."""
    reviews: dict[str | None, tuple[Decision, ActivitySeen | None]] = {}
    for decision in statuses.decisions:
        if decision.outcome is Outcome.APPROVED:
            seen = {each.name: each for each in decision.seen}
            for name in decision.reviewed_activities:
                trace = seen[name].trace if name in seen else None
                reviews[current_name(statuses.analysis, name, trace)] = decision, seen.get(name)
    return reviews


def _due(
    statuses: FlowStatuses,
    name: str,
    last: tuple[Decision, ActivitySeen | None] | None,
    now: datetime,
    started: datetime | None,
) -> Due:
    review, seen = last or (None, None)
    groups = [alike for alike, _ in statuses.by_activity[name]]
    decided = {alike.decision.id: alike.decision for alike in groups if alike.decision}.values()
    approvals = (each.decided_at for each in decided if each.outcome is Outcome.APPROVED)
    start = review.decided_at if review else min(filter(None, (*approvals, started)), default=None)
    days = statuses.analysis.policy.review_days(name)
    due_at = start + timedelta(days) if start else None
    later = sorted((each.decided_at, each.id) for each in decided if not review or each.decided_at > review.decided_at)
    return Due(
        activity=name,
        status=due_status(due_at, now),
        every_days=days,
        due_at=due_at,
        reviewed_at=review.decided_at if review else None,
        reviewer=review.reviewer if review else None,
        changes=_differences(seen.aspects, aspects_of(statuses, name)) if seen else None,
        decided_since=tuple(decision_id for _, decision_id in later),
        progress=progress_of(groups, [alike for alike, _ in statuses.linked_by_activity[name]]),
    )


def due_status(due_at: datetime | None, now: datetime) -> DueStatus:
    """By the day, as people are told only the date."""
    if due_at is None:
        return DueStatus.NEVER_REVIEWED
    return DueStatus.DUE if due_at.astimezone(UTC).date() <= now.astimezone(UTC).date() else DueStatus.NOT_DUE


def review_again(
    statuses: FlowStatuses,
    activities: Iterable[str],
    *,
    reviewer: str,
    reason: str,
    now: datetime,
    renews: Iterable[str] = (),
) -> Decision:
    """Starts the activities' clocks again. It approves no flow."""
    names = sorted(set(activities))
    require_activities(statuses.analysis.policy, names)
    decision = decide((), Outcome.APPROVED, reviewer=reviewer, reason=reason, now=now, reviewed_activities=names)
    renewed = tuple(sorted(set(renews)))
    own = {"id": digest([decision.id, names, renewed])[:16], "renews": renewed}
    return with_activities_seen(decision.model_copy(update=own), statuses)


def with_activities_seen(decision: Decision, statuses: FlowStatuses) -> Decision:
    """Keeps how its `reviewed_activities` stand, for the next review to compare. `statuses` are those before it."""
    after = statuses.after(decision) if decision.changes else statuses
    seen = tuple(
        ActivitySeen(name=name, trace=trace_of(after.analysis, name), aspects=aspects_of(after, name))
        for name in decision.reviewed_activities
    )
    return decision.model_copy(update={"seen": seen})


def aspects_of(statuses: FlowStatuses, name: str) -> dict[str, tuple[str, ...]]:
    analysis = statuses.analysis
    activity = analysis.policy.activities[name]
    found: dict[str, set[str]] = {
        "data": set(),
        "tables": set(),
        "recipients": {party.name for party in activity.recipients},
        "data subjects": set(activity.data_subjects),
        "security measures": {*activity.security_measures, *analysis.policy.security_measures},
    }
    terms: set[Obligations] = set() if statuses.by_activity[name] else {activity}
    for alike, binding in statuses.by_activity[name]:
        label = analysis.categories[alike.group.category].label
        found["data"] |= {f"{label} ({form})" for form in {flow.form for flow in alike.group.flows}}
        found["tables"].add(alike.group.table.name)
        found["recipients"] |= {recipient.name for recipient in binding.recipients}
        terms.add(binding.obligations)
    for obligations in terms:
        for field, value in declared_values(obligations).items():
            found.setdefault(labels.OBLIGATIONS[field], set()).add(obligation_value(field, value))
    return {aspect: tuple(sorted(values)) for aspect, values in found.items() if values}


def _differences(then: Mapping[str, tuple[str, ...]], now: Mapping[str, tuple[str, ...]]) -> tuple[str, ...]:
    sentences = []
    for aspect in {**now, **then}:
        old, new = set(then.get(aspect, ())), set(now.get(aspect, ()))
        differing = (("added", new - old), ("removed", old - new))
        if parts := [f"{verb} {listing(sorted(values), _MOST_NAMES)}" for verb, values in differing if values]:
            sentences.append(f"{aspect[0].upper()}{aspect[1:]}: {'; '.join(parts)}.")
    return tuple(sentences)
