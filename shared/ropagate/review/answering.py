"""Makes a reviewer's answer to an open item, and says what it did."""

from dataclasses import dataclass
from datetime import datetime

from ropagate.errors import UnusableInput
from ropagate.privacy.obligations import RETENTION, Binding, declared_values, lacks, parts_of
from ropagate.privacy.policy.model import Obligations
from ropagate.privacy.problems import OVER_ORIGIN, Problem, binding_problems
from ropagate.privacy.spelling import quoted
from ropagate.review.activity_names import trace_of
from ropagate.review.answers import Answer, says_the_same
from ropagate.review.existing_breaches import existing_breaches
from ropagate.review.flow_status import FlowStatuses
from ropagate.text import listing


@dataclass(frozen=True, slots=True)
class AnswerEffect:
    closed: tuple[Problem, ...]
    # What the answer itself calls for, as legitimate interests call for a balancing test.
    opened: tuple[Problem, ...]
    remaining: tuple[Problem, ...]
    # Obligations for which some flow keeps a sound value that its column, its activity or an approval states.
    not_applied: tuple[str, ...]


def answer_item(
    statuses: FlowStatuses,
    activity: str | None,
    category: str,
    obligations: Obligations,
    *,
    reviewer: str,
    reason: str,
    now: datetime,
) -> Answer:
    """Also corrects an earlier answer. The reason alone accounts for keeping data for longer than at its origin."""
    found = _bindings(statuses, activity, category)
    if not found:
        raise UnusableInput("No flow has this activity and category.", "Take both from an open item.")
    given = declared_values(obligations)
    faulty = (
        Obligations().model_copy(update={part: getattr(binding.obligations, part) for part in parts_of(problem.field)})
        for binding, problems in found
        for problem in problems
        if not lacks(binding.obligations, problem.field) and not lacks(obligations, problem.field)
    )
    answer = Answer(
        activity=activity,
        category=category,
        obligations=obligations,
        reviewer=reviewer,
        reason=reason,
        answered_at=now,
        corrects=tuple(dict.fromkeys(faulty)),
        trace=trace_of(statuses.analysis, activity) if activity else None,
    )
    is_about_retention = not given or not given.keys().isdisjoint(RETENTION)
    if is_about_retention and _is_over_origin(statuses, answer) and _is_over_origin(statuses.after(answer), answer):
        reasoned = obligations.model_copy(update={"longer_retention_reason": " ".join(reason.split()) or None})
        answer = answer.model_copy(update={"obligations": reasoned})
    if not declared_values(answer.obligations):
        raise UnusableInput("The answer gives no obligation.", "Give a legal basis, purpose, retention or transfer.")
    if obligations.transfer and (broken := _rules_broken_by(answer, statuses)):
        raise UnusableInput(
            f"The policy's rule {listing(map(quoted, broken))} forbids that transfer of this data.",
            "Keep the data where the rule allows. If it already goes there, declare that in the policy.",
        )
    return answer


def _rules_broken_by(answer: Answer, statuses: FlowStatuses) -> list[str]:
    before, after = (
        {
            (each.rule, each.flow.node, each.activity, country)
            for each in existing_breaches(side)
            for country in each.countries
        }
        for side in (statuses, statuses.after(answer))
    )
    return sorted({rule for rule, *_ in after - before})


def effect_of(statuses: FlowStatuses, answer: Answer) -> AnswerEffect:
    """`statuses` are those before the answer."""
    settled = _bindings(statuses.after(answer), answer.activity, answer.category)
    before = _by_code(_bindings(statuses, answer.activity, answer.category))
    after = _by_code(settled)
    return AnswerEffect(
        closed=tuple(problem for code, problem in before.items() if code not in after),
        opened=tuple(problem for code, problem in after.items() if code not in before),
        remaining=tuple(problem for code, problem in after.items() if code in before),
        not_applied=tuple(
            name
            for name in declared_values(answer.obligations)
            if not all(says_the_same(binding.obligations, answer.obligations, name) for binding, _ in settled)
        ),
    )


_Found = list[tuple[Binding, list[Problem]]]


def _bindings(statuses: FlowStatuses, activity: str | None, category: str) -> _Found:
    return [
        (binding, binding_problems(binding, alike.group.days_at_origin))
        for alike, binding in (*statuses.by_activity.get(activity, ()), *statuses.linked_by_activity.get(activity, ()))
        if alike.group.category == category
    ]


def _by_code(found: _Found) -> dict[str, Problem]:
    return {problem.code: problem for _, problems in found for problem in problems}


def _is_over_origin(statuses: FlowStatuses, answer: Answer) -> bool:
    return OVER_ORIGIN in _by_code(_bindings(statuses, answer.activity, answer.category))
