"""Replies about builds."""

from enum import StrEnum

from pydantic import AwareDatetime, BaseModel

from ropagate.privacy.model import Finding
from ropagate.service.marker import BranchKind, Commit
from ropagate.service.schemas.common import Problem
from ropagate.service.schemas.judgement import Judgement, Override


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


class BuildRef(BaseModel):
    build: str
    scope: BranchKind
    commit: Commit
    uploaded_at: AwareDatetime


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
