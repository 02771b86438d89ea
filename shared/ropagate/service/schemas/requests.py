"""The bodies that callers send."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from ropagate.review.decisions import Outcome

Prose = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4000)]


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
