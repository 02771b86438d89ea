"""The API's requests and replies."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, JsonValue, StringConstraints

from ropagate.privacy.model import Finding
from ropagate.privacy.open_items import OpenItem
from ropagate.privacy.policy.model import Obligations
from ropagate.review.answering import AnswerEffect
from ropagate.review.changes import Action, Change
from ropagate.review.decisions import Decision, Judged, Outcome, Verdict
from ropagate.service.marker import BranchKind, Commit

Item = TypeVar("Item")
Prose = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4000)]


class Role(StrEnum):
    VIEWER = "viewer"
    REVIEWER = "reviewer"
    ADMIN = "admin"


class BuildStatus(StrEnum):
    PROCESSING = "processing"
    PASSED = "passed"
    REVIEW_REQUIRED = "review_required"
    CHANGES_REJECTED = "changes_rejected"
    # A change breaks a rule of the policy. No approval or override lifts it.
    FORBIDDEN = "forbidden"
    # The upload itself is unusable.
    REJECTED = "rejected"
    # The service could not finish it.
    FAILED = "failed"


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


class Problem(BaseModel):
    code: str
    message: str
    remedy: str


class ErrorReply(BaseModel):
    error: Problem


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    # Pass it as `cursor` for the next page.
    next_cursor: str | None = None


class Accepted(BaseModel):
    """The download is being made."""

    # Ask here until the status is no longer 202.
    path: str = Field(pattern="^/api/(projects|exports)/")


class Person(BaseModel):
    name: str
    role: Role


class ProjectSettings(BaseModel):
    project: str
    default_branch: str
    bucket: str


class BuildRef(BaseModel):
    build: str
    scope: BranchKind
    commit: Commit
    uploaded_at: AwareDatetime


class ProjectView(BaseModel):
    project: str
    baseline: BuildRef | None
    # The newest default-branch build. It differs from the baseline while changes there are undecided or rejected.
    newest: BuildRef | None
    pending_reviews: int
    # Reviews whose rejected changes are on the default branch all the same.
    live_rejected_reviews: list[str] = []
    last_upload_at: AwareDatetime | None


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


class BuildSummary(BuildRef):
    project: str
    status: BuildStatus
    # Why it is rejected or failed.
    error: Problem | None = None
    # The review that it waits for, else the one that decided it.
    review_id: str | None = None
    review_url: str = ""
    change_count: int = 0


class BuildView(BuildSummary, Judgement):
    base: BuildRef | None = None
    is_baseline: bool = False
    # Either lets a build pass although `changes` has some pending.
    warn_only: bool = False
    overrides: list[Override] = []
    review_ids: list[str] = []
    findings: list[Finding] = []
    # SHA-256 by file name.
    files: dict[str, str] = {}
    analyser_version: str = ""

    @property
    def exit_code(self) -> int:
        """That of `upload --wait`, were it to stop now."""
        codes = {"passed": 0, "review_required": 1, "changes_rejected": 1, "forbidden": 1, "rejected": 2}
        return codes.get(self.status, 3)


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


class DecisionView(BaseModel):
    review_id: str
    decision: Decision
    questions: list[QuestionSummary] = []
    revoked_at: AwareDatetime | None = None
    lapses_at: AwareDatetime | None = None
    # The fingerprints for which it no longer counts, as a later baseline dropped them.
    spent: list[str] = []


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid")

    # Any unique text. A request that is sent again with it takes effect once.
    request_id: str | None = Field(default=None, max_length=100)


class DecisionRequest(Request):
    outcome: Outcome
    reason: Prose
    # The review's version as the reviewer saw it.
    version: int | None = None
    # Ids of questions and fingerprints of changes, or their prefixes. Without either, all pending changes.
    questions: list[Annotated[str, StringConstraints(min_length=4, max_length=64)]] = []
    changes: list[Annotated[str, StringConstraints(min_length=4, max_length=64)]] = []
    obligations: dict[str, Any] = {}
    # Article 6(4), where the data was collected for another purpose. By default, the reason.
    compatibility: Prose | None = None
    standing: bool = False
    # For a review of the kind `due`: the decisions whose standing approvals go on until the next one.
    renews: list[str] = []


class ExistingRequest(Request):
    # Without any, the whole project.
    activities: list[str] = []


class ActivityReviewRequest(Request):
    activity: str
    reason: Prose
    renews: list[str] = []
    # The activity's, from `versions` of the schedule that the reviewer saw. If it has changed since, nothing is saved.
    version: str | None = None


class CommentRequest(Request):
    text: Prose


class RevocationRequest(Request):
    reason: Prose
    # Without it, every decision in force that was taken on this review.
    decision_id: str | None = None


class OverrideRequest(Request):
    reason: Prose
    hours: float = Field(default=24, gt=0, le=168)


class AnswerRequest(Request):
    activity: str | None = None
    category: str
    obligations: dict[str, Any]
    reason: Prose


class Answered(Page[OpenItem]):
    # None when the request had taken effect before.
    effect: AnswerEffect | None = None


class AnswerView(BaseModel):
    """What the answers for one activity and category add up to, and who gave the last."""

    activity: str | None
    category: str
    obligations: Obligations
    reviewer: str
    reason: str
    answered_at: AwareDatetime


class DroppedRequest(Request):
    # As `where` gives it.
    relation: str = Field(max_length=1000)
    reason: Prose


class ScriptRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    kind: Literal["access", "erase"]
    # Each is CATEGORY=VALUE or TABLE.COLUMN=VALUE.
    by: list[str] = Field(max_length=50, repr=False)
    dialect: str = Field(default="", max_length=40)


class Script(BaseModel):
    build: BuildRef
    script: str


class AuditEntry(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format_version: Literal[1] = 1
    project: str
    sequence: int
    at: str
    type: str
    actor: str
    reason: str
    details: dict[str, JsonValue]
    previous: str
    hash: str
