"""Sentences about decisions, for the API, messages and the terminal."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from ropagate.privacy.obligations import declared_values
from ropagate.review.changes import Change
from ropagate.review.decisions import Decision
from ropagate.review.questions import questions_of
from ropagate.review.wording import OBLIGATIONS, obligation_value
from ropagate.service.messages import MAX_SUMMARIES
from ropagate.service.schemas.judgement import ChangeStatus, QuestionSummary

# Ten of these keep a review far under the size of a table item.
MAX_SENTENCE = 1000


def moment(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def summarise(changes: Iterable[Change], status: ChangeStatus) -> list[QuestionSummary]:
    return [
        QuestionSummary(id=each.id, summary=each.summary[:MAX_SENTENCE], change_count=len(each.changes), status=status)
        for each in questions_of(changes)
    ]


def question_facts(questions: Sequence[QuestionSummary]) -> dict[str, object]:
    return {"questions": questions[:MAX_SUMMARIES], "question_count": len(questions)}


def replacements(decision: Decision) -> list[str]:
    return [
        (
            f"It replaces the {OBLIGATIONS[name]} stated{f' for {each.activity}' if each.activity else ''}, "
            f"{obligation_value(name, stated)}, with {obligation_value(name, getattr(decision.obligations, name))}."
        )[:MAX_SENTENCE]
        for each in decision.replaces
        for name, stated in declared_values(each.stated).items()
    ]
