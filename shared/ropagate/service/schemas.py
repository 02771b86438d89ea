"""The API's requests and replies."""

from enum import StrEnum
from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, JsonValue, StringConstraints

from ropagate.privacy.model import Finding
from ropagate.review.changes import Change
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
    last_upload_at: AwareDatetime | None


class Override(BaseModel):
    review_id: str
    actor: str
    reason: str
    expires_at: AwareDatetime


class ChangeView(BaseModel):
    change: Change
    status: Literal["pending", "approved", "rejected", "recorded"]
    decision_id: str | None = None
    missing: tuple[str, ...] = ()
    leaves_company: bool = False


class Judgement(BaseModel):
    changes: list[ChangeView] = []
    # Those that `changes` point to, without their own lists of changes.
    decisions: list[Decision] = []

    def verdict(self) -> Verdict:
        by_id = {decision.id: decision for decision in self.decisions}
        return Verdict(tuple(Judged(each.change, by_id.get(each.decision_id or "")) for each in self.changes))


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
        codes = {"passed": 0, "review_required": 1, "changes_rejected": 1, "rejected": 2}
        return codes.get(self.status, 3)


class ReviewSummary(BaseModel):
    id: str
    project: str
    status: ReviewStatus
    # Grows whenever what a reviewer sees changes. Send it back with a decision.
    version: int
    blocking: bool
    title: str
    url: str = ""
    build: BuildRef
    authors: list[str] = []
    change_count: int
    pending_count: int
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
    expires_at: AwareDatetime | None = None


class ReviewView(ReviewSummary, Judgement):
    # The obligations that an approval of all pending changes must supply.
    missing: list[str] = []
    override: Override | None = None
    history: list[ReviewEvent] = []


class DecisionView(BaseModel):
    review_id: str
    decision: Decision
    revoked_at: AwareDatetime | None = None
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
    # Fingerprints or their prefixes. Without any, all pending changes.
    changes: list[Annotated[str, StringConstraints(min_length=4, max_length=64)]] = []
    obligations: dict[str, Any] = {}
    # Article 6(4), where the data was collected for another purpose. By default, the reason.
    compatibility: Prose | None = None
    standing: bool = False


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
