"""Replies about a project as a whole."""

from typing import Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, JsonValue

from ropagate.privacy.open_items import OpenItem
from ropagate.privacy.policy.model import Obligations
from ropagate.review.answering import AnswerEffect
from ropagate.service.schemas.builds import BuildRef
from ropagate.service.schemas.common import Page


class ProjectSettings(BaseModel):
    project: str
    default_branch: str
    bucket: str


class ProjectView(BaseModel):
    project: str
    baseline: BuildRef | None
    # The newest default-branch build. It differs from the baseline while changes there are undecided or rejected.
    newest: BuildRef | None
    pending_reviews: int
    # Reviews whose rejected changes are on the default branch all the same.
    live_rejected_reviews: list[str] = []
    last_upload_at: AwareDatetime | None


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
