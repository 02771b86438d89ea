"""The verdict that the decisions so far give on a build's changes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime

from ropagate.review.changes import Action, Change
from ropagate.review.decisions import DecidedChange, Decision, Outcome


@dataclass(frozen=True, slots=True)
class Judged:
    change: Change
    decision: Decision | None = None
    is_direct: bool = True

    @property
    def is_pending(self) -> bool:
        return self.change.action is Action.REVIEW and self.decision is None

    @property
    def is_standing(self) -> bool:
        """Whether it passes under a standing approval that was given for another change."""
        return self.decision is not None and not self.is_direct

    @property
    def is_rejected(self) -> bool:
        return self.decision is not None and self.decision.outcome is Outcome.REJECTED


@dataclass(frozen=True, slots=True)
class Verdict:
    changes: tuple[Judged, ...]

    @property
    def pending(self) -> list[Change]:
        return [judged.change for judged in self.changes if judged.is_pending]

    @property
    def rejected(self) -> list[Change]:
        return [judged.change for judged in self.changes if judged.is_rejected]

    @property
    def forbidden(self) -> list[Change]:
        return [judged.change for judged in self.changes if judged.change.action is Action.FORBID]

    @property
    def passes(self) -> bool:
        return not self.pending and not self.rejected and not self.forbidden


def judge(
    changes: Iterable[Change],
    decisions: Iterable[Decision],
    now: datetime,
    may_cover: Callable[[Decision, Change], bool] = lambda _decision, _change: True,
) -> Verdict:
    """The latest decision that speaks for a change counts, and only without one a standing approval."""
    in_force = sorted((each for each in decisions if each.holds_at(now)), key=lambda each: (each.decided_at, each.id))
    by_subject: dict[str, list[tuple[int, DecidedChange]]] = {}
    for place, decision in enumerate(in_force):
        for decided in decision.changes:
            by_subject.setdefault(decided.subject, []).append((place, decided))
    standing = [decision for decision in reversed(in_force) if decision.standing]

    def judged(change: Change) -> Judged:
        if change.action is not Action.REVIEW:
            return Judged(change)
        direct = [
            place
            for subject in change.subjects
            for place, decided in by_subject.get(subject, ())
            if decided.speaks_for(change, in_force[place].outcome) and may_cover(in_force[place], change)
        ]
        if direct:
            return Judged(change, in_force[max(direct)])
        covering = (each for each in standing if each.stands_for(change) and may_cover(each, change))
        decision = next(covering, None)
        return Judged(change if decision else with_outgrown(change), decision, is_direct=False)

    def with_outgrown(change: Change) -> Change:
        """Or the reviewer would take it for the question that she has answered."""
        earlier = by_subject.get(change.subjects[0], ())
        approved = [each.parts for place, each in earlier if in_force[place].outcome is Outcome.APPROVED and each.parts]
        parts = tuple(approved[-1].use.outgrown_by(change.parts.use)) if approved and change.parts else ()
        return replace(change, outgrown=parts) if parts else change

    return Verdict(tuple(map(judged, changes)))
