"""Changes with their answers as the API shows them: questions first, the changes as their evidence."""

from collections import Counter
from collections.abc import Sequence
from typing import get_args

from ropagate.privacy.obligations import REQUIRED
from ropagate.review.changes import Action, Change
from ropagate.review.questions import Question, question_id, questions_of
from ropagate.review.verdict import Judged
from ropagate.service.ports import Service
from ropagate.service.schemas.judgement import ChangeStatus, ChangeView, DecisionDetails, Judgement, QuestionView
from ropagate.service.store.decisions import DecisionStore
from ropagate.service.store.project_state import ProjectState
from ropagate.service.wording import replacements, summarise


def judgement_of(
    service: Service, state: ProjectState, decisions: DecisionStore, answers: Sequence[Judged], *, in_review: bool
) -> Judgement:
    live = _live(state, decisions, answers)
    views = {
        each.change.fingerprint: ChangeView(
            change=each.change,
            status=_status(each, in_review=in_review),
            question_id=question_id(each.change),
            decision_id=each.decision.id if each.decision else None,
            is_standing=each.is_standing,
            is_live=each.change.fingerprint in live,
            missing=each.change.missing,
            leaves_company=each.change.leaves_company,
        )
        for each in answers
    }
    by_decision: dict[str, list[Judged]] = {}
    for each in answers:
        if each.decision:
            by_decision.setdefault(each.decision.id, []).append(each)
    return Judgement(
        questions=[_question_view(question, views) for question in questions_of(each.change for each in answers)],
        changes=list(views.values()),
        decisions=[_details(service, decisions, answered) for answered in by_decision.values()],
    )


def missing_from(changes: Sequence[ChangeView]) -> tuple[str, ...]:
    lacking = {name for each in changes if each.status == "pending" for name in each.missing}
    return tuple(name for name in REQUIRED if name in lacking)


def in_baseline(state: ProjectState, decisions: DecisionStore, changes: Sequence[Change]) -> set[str]:
    """The fingerprints of those of the changes that the baseline has."""
    asked = {identity for review in state.open.values() for identity in review.landed}
    landed = {each.fingerprint for record in decisions.about(changes) for each in record.changes_in_baseline()}
    return {each.fingerprint for each in changes if each.fingerprint in landed or (asked and each.identity in asked)}


def _live(state: ProjectState, decisions: DecisionStore, answers: Sequence[Judged]) -> set[str]:
    changes = [each.change for each in answers if each.change.action is not Action.RECORD]
    alarming = {each.fingerprint for each in changes if state.alarms and each.identity in state.alarms}
    return state.merged_among(changes) | in_baseline(state, decisions, changes) | alarming


def _status(judged: Judged, *, in_review: bool) -> ChangeStatus:
    if judged.decision:
        return "rejected" if judged.is_rejected else "approved"
    if judged.change.action is Action.FORBID:
        return "forbidden"
    return "pending" if judged.is_pending or in_review else "recorded"


def _question_view(question: Question, views: dict[str, ChangeView]) -> QuestionView:
    changes = [views[fingerprint] for fingerprint in question.fingerprints]
    counts = Counter(each.status for each in changes)
    return QuestionView(
        id=question.id,
        summary=question.summary,
        status=next(status for status in get_args(ChangeStatus) if counts[status]),
        action=question.action,
        fingerprints=question.fingerprints,
        change_count=len(changes),
        pending_count=counts["pending"],
        approved_count=counts["approved"],
        rejected_count=counts["rejected"],
        activities=question.activities,
        file=question.file,
        line=question.line,
        is_special=question.is_special,
        leaves_company=question.leaves_company,
        missing=missing_from(changes),
        is_live=any(each.is_live for each in changes),
    )


def _details(service: Service, decisions: DecisionStore, answered: Sequence[Judged]) -> DecisionDetails:
    first = answered[0]
    assert first.decision
    record = decisions.record_of(first.decision)
    is_merged = all(record.is_merged(each.change) for each in answered)
    return DecisionDetails(
        **{name: getattr(record.decision, name) for name in type(record.decision).model_fields} | {"changes": ()},
        review_id=record.review_id,
        review_url=service.review_url(record.review_id),
        questions=tuple(summarise((each.change for each in answered), _status(first, in_review=True))),
        change_count=len(answered),
        is_standing=all(each.is_standing for each in answered),
        lapses_at=None if is_merged else record.lapses_at,
        replaced=tuple(replacements(record.decision)),
    )
