"""Replies about reviews."""

from collections.abc import Sequence
from enum import StrEnum

from pydantic import AwareDatetime, BaseModel

from ropagate.service.schemas.builds import BuildRef
from ropagate.service.schemas.judgement import (
    Judgement,
    Override,
    QuestionSummary,
    QuestionView,
)


class ReviewStatus(StrEnum):
    PENDING = "pending"
    APPROVED = "approved"
    REJECTED = "rejected"
    SUPERSEDED = "superseded"
    WITHDRAWN = "withdrawn"


class ReviewKind(StrEnum):
    # Of a build against its base.
    CHANGES = "changes"
    # Of the flows that were there before reviews began.
    EXISTING = "existing"
    # An activity's regular review.
    DUE = "due"
    # A pull request that only breaks rules. It can be rejected, but not approved.
    FORBIDDEN = "forbidden"


class ReviewSummary(BaseModel):
    id: str
    project: str
    status: ReviewStatus
    kind: ReviewKind = ReviewKind.CHANGES
    # For the kinds `existing` and `due`: the activities that it is limited to.
    activities: list[str] = []
    # Grows whenever what a reviewer sees changes. Send it back with a decision.
    version: int
    blocking: bool
    title: str
    url: str = ""
    build: BuildRef
    authors: list[str] = []
    change_count: int
    pending_count: int
    approved_count: int = 0
    rejected_count: int = 0
    # The first few, undecided ones first. The review itself has them all.
    questions: Sequence[QuestionSummary] = []
    question_count: int = 0
    decided_by: list[str] = []
    # Other reviews on which some of its changes were decided.
    decided_on: list[str] = []
    # The latest, also after it has ended.
    last_override: Override | None = None
    # Whether undecided or rejected changes of it are on the default branch.
    is_live: bool = False
    closed_at: AwareDatetime | None = None
    categories: list[str] = []
    is_special: bool = False
    leaves_company: bool = False
    superseded_by: str | None = None
    requested_at: AwareDatetime
    updated_at: AwareDatetime


class ReviewEvent(BaseModel):
    # A message's type, such as review.commented.
    type: str
    at: AwareDatetime
    actor: str | None = None
    reason: str | None = None
    outcome: str | None = None
    decision_id: str | None = None
    # The first few that a decision answered.
    questions: list[QuestionSummary] = []
    question_count: int = 0
    change_count: int = 0
    replaced: list[str] = []
    expires_at: AwareDatetime | None = None


class ReviewView(ReviewSummary, Judgement):
    questions: Sequence[QuestionView] = []
    # Whether its undecided or rejected changes fail a check. Those that are in the baseline already do not.
    stops_builds: bool = False
    # The questions that the person who asks cannot approve, as an author.
    own_questions: list[str] = []
    # The obligations that an approval of all pending changes must supply.
    missing: list[str] = []
    override: Override | None = None
    history: list[ReviewEvent] = []


class Opened(BaseModel):
    # None if no flow is left to review.
    review: ReviewView | None
