"""The Article 30 record as data. Its JSON is these classes, field for field."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from ropagate.privacy.model import Category
from ropagate.privacy.obligations import Recipient, StatedBy
from ropagate.privacy.policy.details import Details
from ropagate.privacy.policy.model import Obligations
from ropagate.privacy.policy.parties import Controller, Party
from ropagate.privacy.screening import Screening
from ropagate.reports.retention.model import RetentionCheck
from ropagate.review.decisions import Outcome
from ropagate.review.due import Due, Progress
from ropagate.review.flow_status import FlowStatus
from ropagate.review.standing import StandingApproval


@dataclass(frozen=True, slots=True)
class Provenance:
    """When the record was written, and from which build. What is not known stays empty."""

    generated_at: datetime
    # The service's name for the project. Without it, dbt's is used.
    project: str = ""
    as_of: datetime | None = None
    build: str = ""
    branch: str = ""
    revision: str = ""
    built_at: datetime | None = None
    # The last hash of the audit log.
    audit_head: str = ""
    # When each activity was first on the default branch, which starts its clock until it has had a review.
    activity_starts: Mapping[str, datetime] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Gap:
    """Something that the record should say and cannot. `field` names it as the policy does."""

    field: str
    message: str
    categories: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Use:
    """One category under one set of obligations."""

    category: Category
    forms: tuple[str, ...]
    obligations: Obligations
    sources: Mapping[str, tuple[StatedBy, ...]]
    recipients: tuple[Recipient, ...]
    tables: tuple[str, ...]
    review: Mapping[FlowStatus, int]
    gaps: tuple[Gap, ...]
    # The purposes that it was collected for, where this use has another.
    collected_for: tuple[str, ...] = ()
    # Why they are compatible. None stands for the flows of which nobody has said so.
    compatibility: tuple[str | None, ...] = ()


@dataclass(frozen=True, slots=True)
class Signature:
    """A decision, without the changes that it was bound to."""

    id: str
    outcome: Outcome
    reviewer: str
    decided_at: datetime
    reason: str
    expires_at: datetime | None = None
    compatibility: str | None = None
    reviewed_activities: tuple[str, ...] = ()
    # It says that those activities were looked at again, and approves no flow.
    is_regular_review: bool = False


@dataclass(frozen=True, slots=True)
class ActivityEntry:
    # None for the data outside any activity.
    name: str | None
    owner: str | None
    # What the policy says of the activity as a whole. Each use has the values that apply to it.
    declared: Obligations
    purposes: tuple[str, ...]
    data_subjects: tuple[str, ...]
    data_source: str | None
    origin_tables: tuple[str, ...]
    uses: tuple[Use, ...]
    recipients: tuple[Recipient, ...]
    security_measures: tuple[str, ...]
    impact_assessment: str | None
    review: Mapping[FlowStatus, int]
    decisions: tuple[Signature, ...]
    tables: tuple[str, ...]
    gaps: tuple[Gap, ...]
    details: Details
    # The recipients that the policy names, with whether each is a processor.
    parties: tuple[Party, ...]
    screening: Screening
    due: Due | None
    retention_checks: tuple[RetentionCheck, ...] = ()
    # In a record of several projects: its own, and that project's controller if it is not the record's.
    project: str = ""
    controller: Controller | None = None


@dataclass(frozen=True, slots=True)
class TableLine:
    unique_id: str
    name: str
    relation: str
    storage: str
    row_count: int | None
    categories: tuple[str, ...]
    shaped_by: tuple[str, ...]
    activities: tuple[str, ...]
    recipients: tuple[Recipient, ...]
    # Its model is gone or has moved, and nobody has confirmed that the table was dropped.
    left_behind: bool = False
    # None for what stores no rows of its own.
    retention: RetentionCheck | None = None


@dataclass(frozen=True, slots=True)
class LinkedLine:
    """A table that is personal data by its keys alone."""

    unique_id: str
    name: str
    relation: str
    storage: str
    keys: tuple[str, ...]
    activities: tuple[str, ...]
    recipients: tuple[Recipient, ...]
    review: FlowStatus


@dataclass(frozen=True, slots=True)
class FlowLine:
    node: str
    table: str
    # None, like the origin, where the category only shapes the table's rows.
    column: str | None
    category: str
    form: str
    origin: str | None
    activities: tuple[str, ...]
    review: FlowStatus
    decision: str | None
    # Where the origin is another project's table: the columns that were marked there.
    came_from: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class BlindSpotLine:
    node: str
    table: str
    kind: str
    reason: str
    # The personal data in what it reads.
    categories: tuple[str, ...]
    activities: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Claim:
    """A column that the project declares anonymous, or wrongly traced, so that its data is followed no further."""

    node: str
    table: str
    column: str
    categories: tuple[str, ...]
    reason: str


@dataclass(frozen=True, slots=True)
class ProjectLine:
    project: str
    provenance: Provenance
    policy_digest: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Record:
    format_version: int = 1
    project: str
    # Empty in the record of one project.
    projects: tuple[ProjectLine, ...] = ()
    provenance: Provenance
    # Of the policy's meaning, as in the audit log's entries.
    policy_digest: str
    scope: tuple[str, ...]
    controller: Controller | None
    security_measures: tuple[str, ...]
    # Those of the record as a whole. Each activity has its own.
    gaps: tuple[Gap, ...]
    activities: tuple[ActivityEntry, ...]
    outside_activities: ActivityEntry | None
    blind_spots: tuple[BlindSpotLine, ...]
    claimed_anonymous: tuple[Claim, ...]
    claimed_not_personal: tuple[Claim, ...]
    categories: Mapping[str, Category]
    decisions: tuple[Signature, ...]
    review: Mapping[FlowStatus, int]
    progress: Progress
    standing_approvals: tuple[StandingApproval, ...]
    tables: tuple[TableLine, ...]
    linked_tables: tuple[LinkedLine, ...]
    flows: tuple[FlowLine, ...]

    @property
    def entries(self) -> tuple[ActivityEntry, ...]:
        return (*self.activities, self.outside_activities) if self.outside_activities else self.activities
