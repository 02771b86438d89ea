"""What is under way in a project: its branches, open reviews and waiting builds. Only its own methods change it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime, timedelta

from pydantic import AwareDatetime, BaseModel

from ropagate.review.changes import Change
from ropagate.review.flow_status import Answer
from ropagate.service.schemas.judgement import Override
from ropagate.service.schemas.reviews import ReviewKind
from ropagate.service.store.items import Stored, StoredBuild
from ropagate.service.store.topics import brief, scopes_of, topics_of_changes

DEFAULT_BRANCH = "default"

_MAX_HELD = 10
# Nothing tells the service that a pull request was closed.
_FORGET_DECIDED_AFTER = timedelta(days=90)
_FORGET_EMPTY_AFTER = timedelta(days=7)


class Branch(BaseModel):
    """The default branch or one pull request, at its newest build."""

    build: StoredBuild
    # Whether the build has changes that need a decision, whether or not they have one.
    has_changes: bool = False
    # Their topics. A pull request has only its scopes here, as it may stay for months: the index has its subjects.
    topics: list[str] = []
    reviews: list[str] = []
    # The review that shows what its build does against the rules, where no other would.
    breach: str | None = None


class OpenReview(BaseModel):
    blocking: bool
    kind: ReviewKind = ReviewKind.CHANGES
    topics: list[str]
    # Identities. Those of format 1 are fingerprints, and so stand for every use.
    undecided: list[str]
    # As in DecisionRecord. A review of changes that are in the baseline already stays open without any branch.
    landed: dict[str, str] = {}

    @property
    def is_in_baseline(self) -> bool:
        return not self.landed.keys().isdisjoint(self.undecided)


class ActiveOverride(BaseModel):
    override: Override
    identities: list[str]


class DroppedTable(BaseModel):
    """Somebody confirmed that this table, which a build left behind, is no longer in the warehouse."""

    relation: str
    left_by: str
    confirmed_at: AwareDatetime


class Brought(BaseModel):
    """Flows that had been decided, and that another project's merge then brought back or widened."""

    flows: list[str]
    sequence: int
    at: AwareDatetime


class ProjectState(Stored, BaseModel):
    answers: list[Answer] = []
    dropped: list[DroppedTable] = []
    brought: list[Brought] = []
    overrides: list[ActiveOverride] = []
    branches: dict[str, Branch] = {}
    open: dict[str, OpenReview] = {}
    # Default-branch builds that are newer than the baseline, oldest first.
    held: list[StoredBuild] = []
    # Changes that were rejected when they were in the baseline already, with the review of each.
    rejected_in_baseline: dict[str, str] = {}
    # Changes on the default branch of which the reviewer has been told: those that block nothing, and those that
    # must not be there, each with the review that rejected it.
    noticed: list[str] = []
    alarms: dict[str, str | None] = {}
    # Work that did not fit into one transaction: branches to look at again, and reviews with their successors.
    stale_branches: list[str] = []
    stale_reviews: dict[str, str | None] = {}

    @property
    def is_up_to_date(self) -> bool:
        return not self.stale_branches and not self.stale_reviews

    def overrides_at(self, moment: datetime) -> list[ActiveOverride]:
        return [each for each in self.overrides if moment < each.override.expires_at]

    def is_awaited(self, review_id: str) -> bool:
        waits = (review_id in each.reviews or review_id == each.breach for each in self.branches.values())
        return self.open[review_id].is_in_baseline or any(waits)

    def open_of(self, kind: ReviewKind) -> list[str]:
        return [each for each, review in self.open.items() if review.kind is kind and each not in self.stale_reviews]

    def live_reviews(self) -> list[str]:
        """The open ones whose changes are on the default branch."""
        merged = self.branches[DEFAULT_BRANCH].reviews if DEFAULT_BRANCH in self.branches else []
        changes = ((each, review) for each, review in self.open.items() if review.kind is ReviewKind.CHANGES)
        return [each for each, review in changes if review.is_in_baseline or each in merged]

    def reviews_about(self, topics: Iterable[str]) -> list[str]:
        touched = set(brief(topics))
        return [each for each, review in self.open.items() if not touched.isdisjoint(review.topics)]

    def pull_requests(self) -> list[str]:
        """Those with changes."""
        return [name for name, branch in self.branches.items() if branch.has_changes and name != DEFAULT_BRANCH]

    def merged_among(self, changes: Iterable[Change]) -> set[str]:
        """The fingerprints of those that the newest default-branch build has as changes too."""
        topics = set(self.branches[DEFAULT_BRANCH].topics) if DEFAULT_BRANCH in self.branches else set()
        return {each.fingerprint for each in changes if topics.issuperset(brief([each.fingerprint]))}

    def add_answer(self, answer: Answer) -> None:
        self.answers.append(answer)

    def note_brought(self, flows: Collection[str], sequence: int, at: datetime) -> None:
        if flows:
            self.brought.append(Brought(flows=sorted(flows), sequence=sequence, at=at))

    def follow_renames(self, new_keys: Mapping[str, str]) -> None:
        for each in self.brought:
            each.flows = sorted({*each.flows, *(new_keys[key] for key in each.flows if key in new_keys)})

    def brought_to(self, build: StoredBuild) -> dict[str, datetime]:
        """When each flow was last brought, as that build sees it."""
        seen = (each for each in self.brought if each.sequence <= max(build.sequence, build.followed))
        return {key: each.at for each in seen for key in each.flows}

    def add_override(self, override: Override, now: datetime) -> None:
        others = [each for each in self.overrides_at(now) if each.override.review_id != override.review_id]
        self.overrides = [
            *others,
            ActiveOverride(override=override, identities=self.open[override.review_id].undecided),
        ]

    def move_branch(self, name: str, build: StoredBuild, changes: Sequence[Change], replaces: Iterable[str]) -> None:
        """It inherits the reviews of the branches that it replaces."""
        earlier = [self.branches.pop(old) for old in replaces if old in self.branches]
        reviews = [each for old in earlier for each in old.reviews]
        for old in earlier:
            if old.breach in self.open:
                self.outdate_review(old.breach)
        topics = topics_of_changes(changes) if name == DEFAULT_BRANCH else set().union(*map(scopes_of, changes))
        self.branches[name] = Branch(build=build, has_changes=bool(changes), topics=brief(topics), reviews=reviews)

    def note_merged(self, name: str) -> None:
        branch = self.branches[name]
        self.branches[DEFAULT_BRANCH].reviews += branch.reviews
        branch.has_changes, branch.topics, branch.reviews = False, [], []

    def wait_for(self, name: str, reviews: Sequence[str]) -> None:
        branch = self.branches[name]
        for review_id in branch.reviews:
            if review_id in self.open and review_id not in reviews:
                self.stale_reviews[review_id] = next(iter(reviews), None)
        branch.reviews = list(reviews)

    def forget_idle_branches(self, now: datetime) -> None:
        for name, branch in list(self.branches.items()):
            longest = _FORGET_DECIDED_AFTER if branch.has_changes else _FORGET_EMPTY_AFTER
            is_waiting = name in self.stale_branches or any(
                each in self.open for each in (*branch.reviews, branch.breach)
            )
            if name != DEFAULT_BRANCH and not is_waiting and now - branch.build.received_at > longest:
                del self.branches[name]

    def outdate_branches(self, topics: Iterable[str], others: Iterable[str]) -> None:
        touched = set(brief(topics))
        names = (name for name, branch in self.branches.items() if not touched.isdisjoint(branch.topics))
        self.stale_branches = list(dict.fromkeys([*self.stale_branches, *names, *others]))

    def take_stale_branch(self) -> str:
        return self.stale_branches.pop(0)

    def note_undecided(
        self,
        review_id: str,
        changes: Sequence[Change],
        undecided: Iterable[Change],
        *,
        blocking: bool,
        kind: ReviewKind,
    ) -> None:
        """Opens the review, if it is closed."""
        if review_id not in self.open:
            topics = brief(topics_of_changes(changes))
            self.open[review_id] = OpenReview(blocking=blocking, kind=kind, topics=topics, undecided=[])
        self.open[review_id].undecided = identities_of(undecided)

    def note_in_baseline(self, review_id: str, orders: Mapping[str, str]) -> None:
        self.open[review_id].landed |= orders

    def note_rejected_in_baseline(self, identity: str, review_id: str) -> None:
        self.rejected_in_baseline[identity] = review_id

    def forget_rejections(self, identities: Iterable[str]) -> None:
        for identity in identities:
            self.rejected_in_baseline.pop(identity, None)

    def note_dropped(self, identities: Collection[str]) -> None:
        """The baseline no longer has these changes."""
        self.forget_rejections(identities)
        for review_id, review in self.open.items():
            if dropped := review.landed.keys() & identities:
                review.landed = {name: order for name, order in review.landed.items() if name not in dropped}
                self.outdate_review(review_id)

    def outdate_review(self, review_id: str) -> None:
        self.stale_reviews.setdefault(review_id)

    def retire(self, review_id: str, successor: str | None = None) -> None:
        """For a review that no branch waits for, and that no longer asks what has to be asked."""
        self.open[review_id].landed = {}
        self.stale_reviews[review_id] = successor

    def note_breach(self, name: str, review_id: str) -> None:
        self.branches[name].breach = review_id

    def take_stale_review(self, review_id: str) -> str | None:
        """Returns its successor."""
        return self.stale_reviews.pop(review_id, None)

    def close_review(self, review_id: str) -> None:
        del self.open[review_id]

    def hold(self, build: StoredBuild) -> None:
        self.held = sorted([*self.held, build], key=lambda each: each.order)[-_MAX_HELD:]

    def release_through(self, build: StoredBuild) -> None:
        self.held = [each for each in self.held if each.order > build.order]

    def note_notices(self, notices: Iterable[Change]) -> None:
        self.noticed = identities_of(notices)

    def note_alarms(self, alarms: Mapping[str, str | None]) -> None:
        self.alarms = dict(alarms)


def identities_of(changes: Iterable[Change]) -> list[str]:
    return sorted({change.identity for change in changes})


def fingerprints_of(changes: Iterable[Change]) -> list[str]:
    return sorted({change.fingerprint for change in changes})


def is_among(change: Change, identities: Collection[str]) -> bool:
    """What format 1 noted is a fingerprint, and stands for every use."""
    return change.fingerprint in identities or change.identity in identities
