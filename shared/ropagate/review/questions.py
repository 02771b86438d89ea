"""Groups changes into the questions that a person answers: one for each cause, activity and sensitivity."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ropagate.digest import digest
from ropagate.errors import UnusableInput
from ropagate.privacy.obligations import REQUIRED
from ropagate.review.changes import Action, Change
from ropagate.review.question_wording import question_summary

_URGENCY = {action: place for place, action in enumerate(Action)}


@dataclass(frozen=True, slots=True)
class Question:
    # It stays the same while some of its changes are decided, and across reruns and targets.
    id: str
    action: Action
    # What was edited, which data it moves, in what form, how far, to whom, and what is missing.
    summary: str
    changes: tuple[Change, ...]
    activities: tuple[str, ...] = ()
    file: str = ""
    line: int = 1

    @property
    def fingerprints(self) -> list[str]:
        return [change.fingerprint for change in self.changes]

    @property
    def is_special(self) -> bool:
        return any(change.is_special for change in self.changes)

    @property
    def leaves_company(self) -> bool:
        return any(change.leaves_company for change in self.changes)

    @property
    def missing(self) -> tuple[str, ...]:
        return tuple(name for name in REQUIRED if any(name in change.missing for change in self.changes))


def questions_of(changes: Iterable[Change]) -> list[Question]:
    """Any subset of a build's changes will do, such as the undecided ones. The riskiest question comes first."""
    groups: dict[str, list[Change]] = {}
    for change in changes:
        groups.setdefault(question_id(change), []).append(change)
    questions = [_question(key, group) for key, group in groups.items()]
    return sorted(questions, key=lambda each: (_URGENCY[each.action], not each.is_special, not each.leaves_company))


def _question(key: str, changes: list[Change]) -> Question:
    first = changes[0]
    file, line = (first.cause.file, first.cause.line) if first.cause else (first.file, 1)
    return Question(key, first.action, question_summary(changes), tuple(changes), _activities(first), file, line)


def question_id(change: Change) -> str:
    cause = change.cause.key if change.cause else change.node
    return digest([cause, change.action, _activities(change), change.is_special])[:10]


def _activities(change: Change) -> tuple[str, ...]:
    return tuple(sorted({binding.activity for binding in change.bindings if binding.activity})) or change.activities


def pick(changes: Sequence[Change], fingerprints: Sequence[str] = (), questions: Sequence[str] = ()) -> list[Change]:
    """The changes that are named, or whose question is, by the start of its id; all of them if nothing is named."""
    if not fingerprints and not questions:
        return list(changes)
    by_fingerprint = {change.fingerprint: [change] for change in changes}
    by_question = {question.id: list(question.changes) for question in questions_of(changes)}
    picked = [change for start in fingerprints for change in _one(by_fingerprint, start, "Change")]
    picked += [change for start in questions for change in _one(by_question, start, "Question")]
    return list({change.fingerprint: change for change in picked}.values())


def _one(named: dict[str, list[Change]], start: str, line: str) -> list[Change]:
    matches = [changes for name, changes in named.items() if start and name.startswith(start.lower())]
    if len(matches) != 1:
        name = "a fingerprint" if line == "Change" else "an id"
        raise UnusableInput(
            f"{len(matches) or 'No'} open {line.lower()}s have {name} that starts with {start}.",
            f"Copy it from the report's {line} line.",
        )
    return matches[0]
