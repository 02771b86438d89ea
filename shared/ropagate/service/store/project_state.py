"""All that a project's verdicts depend on besides the builds themselves. It is one object in the bucket."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from functools import cached_property

from pydantic import AwareDatetime, BaseModel

from ropagate.digest import digest
from ropagate.review.changes import Change
from ropagate.review.decisions import DecidedChange, Decision, Verdict, judge
from ropagate.review.flow_status import Answer
from ropagate.service.schemas import Override
from ropagate.service.store.items import Stored, StoredBuild

DEFAULT_LINE = "default"


class Revocation(BaseModel):
    at: AwareDatetime
    actor: str
    reason: str


class Spending(BaseModel):
    # The order of the baseline that no longer had the change, and the project's version when that became known.
    order: str
    sequence: int


class DecisionRecord(BaseModel):
    """A decision, and what has become of it."""

    review_id: str
    decision: Decision
    revocation: Revocation | None = None
    # Changes that came into the baseline under its standing approval, and its own changes under later names.
    covered: list[DecidedChange] = []
    # By fingerprint: the order of the build that brought the change into the baseline.
    landed: dict[str, str] = {}
    spent: dict[str, Spending] = {}

    @property
    def changes(self) -> list[DecidedChange]:
        return [*self.decision.changes, *self.covered]

    @cached_property
    def decided(self) -> frozenset[str]:
        return frozenset(change.fingerprint for change in self.decision.changes)

    def stood_at(self, moment: datetime) -> bool:
        return self.decision.decided_at <= moment and not (self.revocation and self.revocation.at <= moment)

    def as_seen_by(self, sequence: int) -> Decision:
        """A spent approval still counts for the builds that arrived before it was spent."""
        gone = {fingerprint for fingerprint, spending in self.spent.items() if spending.sequence <= sequence}
        if not gone:
            return self.decision
        kept = tuple(change for change in self.decision.changes if change.fingerprint not in gone)
        return self.decision.model_copy(update={"changes": kept})


class Branch(BaseModel):
    """The default branch or one pull request, at its newest build."""

    build: StoredBuild
    # Those of the build's changes that need a decision, whether or not they have one.
    fingerprints: list[str] = []
    reviews: list[str] = []


class OpenReview(BaseModel):
    blocking: bool
    undecided: list[str]
    # As in DecisionRecord. A review of changes that are in the baseline already stays open without any line.
    landed: dict[str, str] = {}


class ActiveOverride(BaseModel):
    override: Override
    fingerprints: list[str]


class ProjectState(Stored, BaseModel):
    rulings: list[DecisionRecord] = []
    answers: list[Answer] = []
    passes: list[ActiveOverride] = []
    lines: dict[str, Branch] = {}
    open: dict[str, OpenReview] = {}
    # Default-branch builds that are newer than the baseline, oldest first.
    held: list[StoredBuild] = []
    # Fingerprints on the default branch of which the reviewer has been told.
    noticed: list[str] = []
    alarmed: list[str] = []
    # Work that did not fit into one transaction: lines to look at again, and reviews with their successors.
    stale_lines: list[str] = []
    stale_reviews: dict[str, str | None] = {}

    def judge(self, changes: Iterable[Change], sequence: int, now: datetime) -> Verdict:
        standing = [ruling.as_seen_by(sequence) for ruling in self.rulings if not ruling.revocation]
        return judge(changes, standing, now)

    def rulings_by_id(self) -> dict[str, DecisionRecord]:
        return {ruling.decision.id: ruling for ruling in self.rulings}

    def passes_at(self, moment: datetime) -> list[ActiveOverride]:
        return [each for each in self.passes if moment < each.override.expires_at]

    def holds(self, review_id: str) -> bool:
        """Whether anything still waits for this open review."""
        review = self.open[review_id]
        is_in_baseline = any(fingerprint in review.landed for fingerprint in review.undecided)
        return is_in_baseline or any(review_id in line.reviews for line in self.lines.values())


def fingerprints_of(changes: Iterable[Change]) -> list[str]:
    return sorted({change.fingerprint for change in changes})


def new_flow_keys(changes: Iterable[Change]) -> dict[str, str]:
    return dict(pair for change in changes for pair in change.renamed_flows)


def under_new_names(decided: Iterable[DecidedChange], new_keys: Mapping[str, str]) -> Iterator[DecidedChange]:
    """A copy of each that a rename touches. Its fingerprint is no change's, so it labels flows and passes no build."""
    for change in decided:
        if not new_keys.keys().isdisjoint(change.flows):
            flows = tuple(new_keys.get(key, key) for key in change.flows)
            fingerprint = digest([flows, [each.model_dump(mode="json") for each in change.declared]])
            yield change.model_copy(update={"fingerprint": fingerprint, "flows": flows})
