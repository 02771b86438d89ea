"""The questions, changes and decisions that a build and a review both show."""

from collections.abc import Sequence
from typing import Literal

from pydantic import AwareDatetime, BaseModel

from ropagate.review.changes import Action, Change
from ropagate.review.decisions import Decision
from ropagate.review.verdict import Judged, Verdict


class Override(BaseModel):
    review_id: str
    actor: str
    reason: str
    expires_at: AwareDatetime


ChangeStatus = Literal["forbidden", "pending", "rejected", "approved", "recorded"]


class QuestionSummary(BaseModel):
    id: str
    summary: str
    change_count: int
    # The first of forbidden, pending, rejected and approved that any of its changes is.
    status: ChangeStatus = "pending"


class QuestionView(QuestionSummary):
    action: Action
    # Its evidence, among `changes`.
    fingerprints: list[str]
    pending_count: int
    approved_count: int
    rejected_count: int
    activities: tuple[str, ...]
    file: str
    line: int
    is_special: bool
    leaves_company: bool
    # What an approval of its pending changes must supply.
    missing: tuple[str, ...]
    is_live: bool


class DecisionDetails(Decision):
    """A decision, where it was taken, and what it answers here."""

    review_id: str = ""
    review_url: str = ""
    questions: tuple[QuestionSummary, ...] = ()
    change_count: int = 0
    # Whether it is a standing approval that was given for other changes than all of these.
    is_standing: bool = False
    # When it ends for the changes that have not reached the default branch by then.
    lapses_at: AwareDatetime | None = None
    # `replaces` as sentences.
    replaced: tuple[str, ...] = ()


class ChangeView(BaseModel):
    change: Change
    status: ChangeStatus
    question_id: str = ""
    decision_id: str | None = None
    # Whether it passes under a standing approval that was given for another change.
    is_standing: bool = False
    # Whether it is on the default branch.
    is_live: bool = False
    missing: tuple[str, ...] = ()
    leaves_company: bool = False


class Judgement(BaseModel):
    questions: Sequence[QuestionView] = []
    changes: list[ChangeView] = []
    # Those that `changes` point to, without their own lists of changes.
    decisions: list[DecisionDetails] = []

    def verdict(self) -> Verdict:
        by_id = {decision.id: decision for decision in self.decisions}
        return Verdict(
            tuple(Judged(each.change, by_id.get(each.decision_id or ""), not each.is_standing) for each in self.changes)
        )


class DecisionView(BaseModel):
    review_id: str
    decision: Decision
    questions: list[QuestionSummary] = []
    revoked_at: AwareDatetime | None = None
    lapses_at: AwareDatetime | None = None
    # The fingerprints for which it no longer counts, as a later baseline dropped them.
    spent: list[str] = []
