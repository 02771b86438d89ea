"""What the table holds, and under which keys. These formats must open in every later release."""

from datetime import UTC, datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, AliasChoices, AwareDatetime, BaseModel, Field

from ropagate.privacy.policy.model import Gate, Policy
from ropagate.service.marker import BranchKind, BuildKey, Commit
from ropagate.service.ports import Audience, ItemStore, Key, Row
from ropagate.service.schemas.builds import BuildRef
from ropagate.service.schemas.common import Problem
from ropagate.service.schemas.reviews import ReviewEvent, ReviewKind, ReviewStatus, ReviewSummary

PROJECTS = "PROJECTS"
OUTBOX = "OUTBOX"
LEASES = "CLAIMS"


def sortable(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="microseconds")


class Stored(BaseModel):
    """Reads every format and writes the newest. A field that was renamed keeps its old name as an alias."""

    format_version: Annotated[Literal[1, 2], AfterValidator(lambda _read: 2)] = 2

    @classmethod
    def at(cls, table: ItemStore, key: Key) -> Self | None:
        row = table.get(key)
        return cls.of(row) if row else None

    @classmethod
    def of(cls, row: Row) -> Self:
        return cls.model_validate_json(row.body)


class BuildInputs(BaseModel):
    """What an analysis was made from, and by what."""

    files: dict[str, str] = {}
    policy: str = ""
    analyser_version: str = ""


class StoredBuild(Stored):
    """A usable build. Those of the default branch are kept under their order and their revision."""

    ref: BuildRef
    inputs: BuildInputs = Field(validation_alias=AliasChoices("inputs", "stamp"))
    # Builds compare by this text: commit time, else upload time; then upload time; then arrival; then its repeats.
    order: str
    # The project's version at which it arrived.
    sequence: int
    received_at: AwareDatetime
    gate_mode: Literal["block", "warn"]
    # None in format 1.
    decision_days: int | None = None
    table_count: int = 0
    # The policy's `review_every` by activity, on the default branch. None in format 1.
    review_days: dict[str, int] | None = None
    # The order of the build that it was compared with.
    base_order: str = ""
    # Keys in the bucket.
    analysis: str
    changes: str
    findings: str
    evidence: str
    state: str = ""
    left_behind: str = ""
    # A pull request's `analysis` may hold only the tables that it can have changed. This then has the others.
    base_analysis: str = ""
    # On the default branch: the halves of its summary for other projects.
    offered: str = ""
    taken: str = ""
    # By other project: a digest of what `analysis` knew of it.
    links: dict[str, str] = {}
    # Those of them whose tables it reads.
    reads: list[str] = []
    # Since when they have been so.
    linked_at: AwareDatetime | None = None
    # The project's version at which it was analysed again to follow them. Each such copy is kept after the last.
    followed: int = 0

    @property
    def objects(self) -> set[str]:
        analyses = {self.analysis, self.base_analysis, self.offered, self.taken}
        return {*analyses, self.changes, self.findings, self.evidence, self.state, self.left_behind} - {""}

    @property
    def effective_at(self) -> datetime:
        return self.ref.commit.commit_time or self.received_at


def default_builds(project: str) -> str:
    return f"DEFAULT#{project}"


def baselines(project: str) -> str:
    return f"BASELINE#{project}"


def revision_key(project: str, revision: str) -> Key:
    """Cut, as a sort key holds 1,024 bytes."""
    return Key(f"REVISION#{project}", revision.lower()[:250])


def audit_log(project: str) -> str:
    return f"AUDIT#{project}"


class ProjectItem(Stored):
    """A project. Every transaction rewrites it, on condition that its version is still the one that was read."""

    project: str
    version: int = 0
    # The number of the last migration that it has been through.
    migrated: int = 0
    # How far the next one has got.
    migration_cursor: str = ""
    # Keys in the bucket: its ProjectState, and the list of its decisions' files.
    state: str = Field("", validation_alias=AliasChoices("state", "book"))
    decisions: str = ""
    next_decision: int = 0
    last_page_bytes: int = 0
    audit_length: int = 0
    audit_hash: str = ""
    baseline: StoredBuild | None = None
    newest: StoredBuild | None = None
    pending_reviews: int = 0
    # Reviews with undecided changes on the default branch, and those with rejected ones there.
    live_pending: list[str] = []
    live_rejected: list[str] = []
    is_up_to_date: bool = Field(True, validation_alias=AliasChoices("is_up_to_date", "is_settled"))
    last_upload_at: AwareDatetime | None = None
    last_default_upload_at: AwareDatetime | None = None
    # Each warning is given once, until a usable default-branch build comes.
    warned_quiet: bool = False
    warned_unusable: bool = False
    # When each activity was first on the default branch. None until the sweeper or a build has filled it in.
    activity_starts: dict[str, AwareDatetime] | None = None
    # The sweeper reads the whole project only when `calendar_inputs` is no longer this, or the day has come.
    calendar_of: str = ""
    next_due_at: AwareDatetime | None = None

    @property
    def warns_only(self) -> bool:
        """The stricter setting counts: tightening takes effect at once, and loosening once it is reviewed."""
        return all(build and build.gate_mode == "warn" for build in (self.baseline, self.newest))

    @property
    def is_held(self) -> bool:
        """Whether the default branch has changes that keep the baseline from moving."""
        return bool(self.baseline and self.newest and self.baseline.order != self.newest.order)

    @property
    def decision_days(self) -> int:
        days = (build.decision_days for build in (self.baseline, self.newest) if build)
        return min(filter(None, days), default=Gate().decision_days)

    @property
    def calendar_inputs(self) -> str:
        return f"{self.newest.order} {self.newest.followed} {self.next_decision}" if self.newest else ""

    def review_days(self, activity: str) -> int:
        days = (
            build.review_days.get(activity) for build in (self.baseline, self.newest) if build and build.review_days
        )
        return min(filter(None, days), default=Policy().review_every)

    def is_live(self, review_id: str) -> bool:
        return review_id in self.live_pending or review_id in self.live_rejected

    @staticmethod
    def key(project: str) -> Key:
        return Key(f"PROJECT#{project}", "HEAD")

    def row(self) -> Row:
        return Row(self.key(self.project), self.model_dump_json(), Key(PROJECTS, self.project))


class BuildItem(Stored):
    project: str
    ref: BuildRef
    # A digest of the folder's listing. It tells a repeated event from a new upload under the same id.
    upload: str
    received_at: AwareDatetime
    # One of these two is set.
    error: Problem | None = None
    stored: StoredBuild | None = Field(None, validation_alias=AliasChoices("stored", "snapshot"))
    # A failed build can still be ingested; all others are final.
    is_failed: bool = False
    base: BuildRef | None = None
    warn_only: bool = False
    change_count: int = 0
    needs_decisions: bool = False
    review_ids: list[str] = []

    @staticmethod
    def key(key: BuildKey) -> Key:
        return Key(f"BUILD#{key.project}", f"{key.scope}#{key.build}")

    @staticmethod
    def listing(project: str, scope: BranchKind) -> str:
        return f"BUILDS#{project}#{scope}"

    def row(self) -> Row:
        key = self.key(BuildKey(self.project, self.ref.scope, self.ref.build))
        index = Key(self.listing(self.project, self.ref.scope), f"{sortable(self.received_at)}#{key.sort}")
        return Row(key, self.model_dump_json(), index)


class Lease(Stored):
    """An upload that a worker has begun. The transaction that ends the build deletes it."""

    build: BuildKey
    upload: str
    uploaded_at: AwareDatetime
    started_at: AwareDatetime
    # Set while files that the marker lists are missing.
    problem: Problem | None = None

    @staticmethod
    def key(key: BuildKey) -> Key:
        return Key(LEASES, key.folder)

    @property
    def ref(self) -> BuildRef:
        return BuildRef(build=self.build.build, scope=self.build.scope, commit=Commit(), uploaded_at=self.uploaded_at)

    def row(self) -> Row:
        return Row(self.key(self.build), self.model_dump_json())


class Review(Stored, ReviewSummary):
    # The key of its changes in the bucket.
    changes: str
    # The branch that `build` belongs to.
    branch: str = Field(validation_alias=AliasChoices("branch", "line"))
    sequence: int
    inputs: BuildInputs = Field(validation_alias=AliasChoices("inputs", "stamp"))
    summaries: list[str] = []
    tables: list[str] = []
    reminded_at: AwareDatetime | None = None
    # Its own view shows an approval that had not lapsed by then.
    asked_at: AwareDatetime | None = None
    # By question that was ever answered: how many of its changes are undecided, and since which version.
    progress: dict[str, tuple[int, int]] = {}
    # Format 1 knew only the authors of the whole review.
    has_authors_by_change: bool = False

    @property
    def is_of_changes(self) -> bool:
        return self.kind is ReviewKind.CHANGES

    @staticmethod
    def key(review_id: str) -> Key:
        return Key(f"REVIEW#{review_id}", "REVIEW")

    @staticmethod
    def listing(status: ReviewStatus) -> str:
        return f"REVIEWS#{status}"

    @staticmethod
    def listing_by_date(status: ReviewStatus) -> str:
        return f"REVIEWS_BY_DATE#{status}"

    def rows(self) -> tuple[Row, Row]:
        """The table has one index, so a copy gives the second order."""
        key, body = self.key(self.id), self.model_dump_json()
        by_project = Key(self.listing(self.status), f"{self.project}#{sortable(self.requested_at)}#{self.id}")
        by_date = Key(self.listing_by_date(self.status), f"{sortable(self.closed_at or self.requested_at)}#{self.id}")
        return Row(key, body, by_project), Row(Key(key.partition, "BY_DATE"), body, by_date)


class ReviewEventItem(Stored, ReviewEvent):
    """One event of a review's history. It lies beside the review."""

    def row(self, review_id: str, position: str) -> Row:
        return Row(Key(Review.key(review_id).partition, f"EVENT#{position}"), self.model_dump_json())


class OutboxItem(Stored):
    """A message that waits in the outbox."""

    audience: Audience
    body: str


def request_key(project: str, request: str) -> Key:
    """Its row says that the request has taken effect."""
    return Key(f"REQUEST#{project}", request)
