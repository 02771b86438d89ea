"""Standing approvals: what each covers, and when it ends."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Protocol

from ropagate.privacy.model import Form, Storage
from ropagate.privacy.policy.model import Policy
from ropagate.review.decisions import Decision, Outcome, Standing


class Periods(Protocol):
    def review_days(self, activity: str) -> int: ...


@dataclass(frozen=True, slots=True)
class StandingApproval:
    decision: str
    reviewer: str
    reason: str
    decided_at: datetime
    activity: str
    category: str
    # This form or a narrower one.
    form: Form
    # This or a less lasting one. None covers any.
    storage: Storage | None
    # Each as `exposure:NAME`, `grantee:NAME`, `party:NAME` or `party:NAME:outside`.
    recipients: tuple[str, ...]
    ends_at: datetime
    has_ended: bool
    # The summaries of the later changes that its decision let through. None where nothing keeps count.
    passed: tuple[str, ...] | None


def standing_approvals(
    decisions: Sequence[Decision],
    policy: Policy,
    now: datetime,
    passed: Mapping[str, Sequence[str]] | None = None,
    starts: Mapping[str, datetime] | None = None,
) -> list[StandingApproval]:
    """The first to end comes first. One whose activity has left the policy covers nothing, and is left out."""
    found = [
        StandingApproval(
            decision.id,
            decision.reviewer,
            decision.reason,
            decision.decided_at,
            scope.activity,
            scope.category,
            scope.form,
            scope.storage,
            scope.recipients,
            ends_at := end_of(decision, scope.activity, decisions, policy, (starts or {}).get(scope.activity)),
            has_ended=ends_at <= now,
            passed=None if passed is None else tuple(passed.get(decision.id, ())),
        )
        for decision in decisions
        for scope in decision.standing
        if scope.activity in policy.activities and not any(_is_within(scope, other) for other in decision.standing)
    ]
    return sorted(dict.fromkeys(found), key=lambda each: (each.ends_at, each.activity, each.category, each.decision))


def _is_within(scope: Standing, other: Standing) -> bool:
    return other.form.is_wider_than(scope.form) and scope.model_copy(update={"form": other.form}) == other


def with_end_dates(decisions: Sequence[Decision], policy: Policy) -> list[Decision]:
    """For `judge`: each decision's standing approvals apart from it, so that they can expire on a date of their own."""
    found = []
    for decision in decisions:
        by_end: dict[datetime, list[Standing]] = defaultdict(list)
        for scope in decision.standing:
            by_end[end_of(decision, scope.activity, decisions, policy)].append(scope)
        found.append(decision.model_copy(update={"standing": ()}) if by_end else decision)
        for end, scopes in by_end.items():
            found.append(decision.model_copy(update={"standing": tuple(scopes), "changes": (), "expires_at": end}))
    return found


def end_of(
    decision: Decision, activity: str, decisions: Iterable[Decision], periods: Periods, started: datetime | None = None
) -> datetime:
    """When the activity next falls due, after the approval or its last renewal. `started` began its first period."""
    period = timedelta(periods.review_days(activity))
    reviews = [each for each in decisions if each.outcome is Outcome.APPROVED and activity in each.reviewed_activities]
    given = max((decision, *(each for each in reviews if decision.id in each.renews)), key=lambda one: one.decided_at)
    starts = filter(None, (started, *(each.decided_at for each in reviews)))
    running = (start for start in starts if start <= given.decided_at < start + period)
    end = max(running, default=given.decided_at) + period
    return min(end, given.expires_at or end)
