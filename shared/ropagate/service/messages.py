"""What the review queue and the notifier receive. Within one version, fields and types are only ever added."""

from enum import StrEnum
from typing import Literal

from pydantic import AwareDatetime, BaseModel

from ropagate.service.marker import Commit
from ropagate.service.schemas.judgement import QuestionSummary
from ropagate.service.schemas.reviews import ReviewKind

MAX_SUMMARIES = 10


class MessageType(StrEnum):
    REQUESTED = "review.requested"
    DECIDED = "review.decided"
    SUPERSEDED = "review.superseded"
    WITHDRAWN = "review.withdrawn"
    COMMENTED = "review.commented"
    REVOKED = "review.revoked"
    OVERRIDDEN = "review.overridden"
    REMINDER = "review.reminder"
    # A rejected or forbidden change is on the default branch.
    BASELINE_HELD = "baseline.held"
    # A default-branch build was rejected or failed.
    BUILD_UNUSABLE = "build.unusable"
    # No usable default-branch build has come for a while.
    PROJECT_QUIET = "project.quiet"


class Message(BaseModel):
    version: Literal[1] = 1
    # The same on every delivery of this message.
    id: str
    type: MessageType
    at: AwareDatetime
    project: str
    # One plain sentence. Like all text here it holds users' words, so each channel escapes it.
    title: str
    # The review's page, or the inbox.
    url: str = ""

    # The rest is about the review, or the build. It is empty for project.quiet.
    review_id: str | None = None
    status: str | None = None
    kind: ReviewKind | None = None
    activities: tuple[str, ...] = ()
    blocking: bool = True
    build: str | None = None
    scope: str | None = None
    commit: Commit = Commit()
    # The first few questions: those that a decision answered, else the review's, undecided ones first.
    questions: tuple[QuestionSummary, ...] = ()
    question_count: int = 0
    change_count: int = 0
    approved_count: int = 0
    rejected_count: int = 0
    # The first few changes as sentences; the API has them all.
    summaries: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    is_special: bool = False
    leaves_company: bool = False
    # Whether the changes are on the default branch.
    is_live: bool = False
    superseded_by: str | None = None

    # Who decided, commented, revoked or overrode, and why.
    actor: str | None = None
    reason: str | None = None
    outcome: str | None = None
    # The stated obligations that an approval set aside, as sentences.
    replaced: tuple[str, ...] = ()
    expires_at: AwareDatetime | None = None
