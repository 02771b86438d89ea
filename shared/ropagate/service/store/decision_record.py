"""A decision, and what has become of it. Its changes are told apart by their identities."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from functools import cached_property

from pydantic import AwareDatetime, BaseModel

from ropagate.digest import digest
from ropagate.review.changes import Change
from ropagate.review.decisions import DecidedChange, Decision, Outcome
from ropagate.service.schemas.judgement import QuestionSummary


class Revocation(BaseModel):
    at: AwareDatetime
    actor: str
    reason: str


class Spending(BaseModel):
    # The order of the baseline that no longer had the change, and the project's version when that became known.
    order: str
    sequence: int


class DecisionRecord(BaseModel):
    review_id: str
    decision: Decision
    questions: list[QuestionSummary] = []
    revocation: Revocation | None = None
    # From then on an approval covers only what has reached the default branch. Those of format 1 never lapse.
    lapses_at: AwareDatetime | None = None
    merged: dict[str, bool] = {}
    # Changes that came into the baseline under its standing approval, and its own changes under later names.
    covered: list[DecidedChange] = []
    # The order of the build that brought each change into the baseline.
    landed: dict[str, str] = {}
    spent: dict[str, Spending] = {}

    @property
    def changes(self) -> list[DecidedChange]:
        return [*self.decision.changes, *self.covered]

    @property
    def is_approval(self) -> bool:
        return self.decision.outcome is Outcome.APPROVED

    @cached_property
    def _by_subject(self) -> dict[str, list[DecidedChange]]:
        found: dict[str, list[DecidedChange]] = {}
        for each in self.changes:
            found.setdefault(each.subject, []).append(each)
        return found

    def entries_for(self, change: Change) -> list[DecidedChange]:
        """Those of its changes that are this one, in this or another use."""
        alike = (each for subject in change.subjects for each in self._by_subject.get(subject, ()))
        outcome = self.decision.outcome
        return [each for each in alike if each.fingerprint == change.fingerprint or each.speaks_for(change, outcome)]

    def in_baseline(self) -> dict[str, str]:
        return {identity: order for identity, order in self.landed.items() if identity not in self.spent}

    def changes_in_baseline(self) -> list[DecidedChange]:
        live = self.in_baseline()
        return [each for each in self.changes if each.identity in live] if live else []

    def is_merged(self, change: Change) -> bool:
        """A standing approval is in use as soon as any of its changes is."""
        if self.decision.standing or not (self.merged or self.landed):
            return bool(self.merged or self.landed)
        return any(each.identity in self.merged or each.identity in self.landed for each in self.entries_for(change))

    def has_in_baseline(self, change: Change) -> bool:
        identities = (each.identity for each in self.entries_for(change))
        return bool(self.landed) and any(each in self.landed and each not in self.spent for each in identities)

    def has_landed(self, change: Change, sequence: int) -> bool:
        """Whether it had brought the change into the baseline, as a build that arrived then sees it."""
        identities = (each.identity for each in self.entries_for(change))
        return any(each in self.landed and not self._is_spent(each, sequence) for each in identities)

    def has_brought_in(self, change: Change, sequence: int) -> bool:
        return change.identity in self.merged or self.has_landed(change, sequence)

    def still_names(self, change: Change, sequence: int) -> bool:
        return any(not self._is_spent(each.identity, sequence) for each in self.entries_for(change))

    def stood_at(self, moment: datetime | None) -> bool:
        """None means now."""
        if moment is None:
            return not self.revocation
        return self.decision.decided_at <= moment and not (self.revocation and self.revocation.at <= moment)

    def has_run_out(self, change: Change, now: datetime) -> bool:
        identities = (each.identity for each in self.entries_for(change))
        return self.is_approval and any(each in self.spent or self.has_lapsed(each, now) for each in identities)

    def has_lapsed(self, identity: str, now: datetime) -> bool:
        return bool(self.lapses_at and self.lapses_at <= now) and not (
            identity in self.merged or identity in self.landed
        )

    def as_seen_by(self, sequence: int, now: datetime) -> Decision:
        """A spent approval still counts for the builds that arrived before it was spent."""
        is_late = bool(self.lapses_at and self.lapses_at <= now)
        if not self.is_approval or not (self.spent or is_late):
            return self.decision
        own = ((each, each.identity) for each in self.decision.changes)
        kept = tuple(
            each for each, name in own if not self._is_spent(name, sequence) and not self.has_lapsed(name, now)
        )
        is_abandoned = is_late and not self.merged and not self.landed
        standing = () if is_abandoned else self.decision.standing
        return self.decision.model_copy(update={"changes": kept, "standing": standing})

    def _is_spent(self, identity: str, sequence: int) -> bool:
        return identity in self.spent and self.spent[identity].sequence <= sequence

    def revoke(self, at: datetime, actor: str, reason: str) -> None:
        self.revocation = Revocation(at=at, actor=actor, reason=reason)

    def note_merged(self, change: Change) -> bool:
        """Whether that is news."""
        before = len(self.merged)
        if self.lapses_at:
            self.merged.update((each.identity, True) for each in self.entries_for(change) or [DecidedChange.of(change)])
        return len(self.merged) > before

    def land(self, change: Change, order: str) -> None:
        for each in self.entries_for(change) or [self._cover(DecidedChange.of(change))]:
            self._land(each.identity, order)

    def follow_renames(self, new_keys: Mapping[str, str], order: str) -> None:
        for each in under_new_names(self.changes_in_baseline(), new_keys):
            self._land(self._cover(each).identity, order)

    def take_over_renames(self, earlier: "DecisionRecord") -> None:
        """For a decision on changes that are in the baseline. A renamed copy shares only its change's sentence."""
        sentences, live = {each.summary for each in self.changes if each.identity in self.landed}, earlier.in_baseline()
        for each in earlier.covered:
            if each.summary in sentences and not each.parts and each.identity in live:
                self._land(self._cover(each).identity, live[each.identity])

    def spend(self, changes: Iterable[DecidedChange], dropped_by: str, sequence: int) -> list[str]:
        """Returns those that it had in the baseline until now."""
        live = self.in_baseline()
        gone = [name for each in changes if (name := each.identity) in live and live[name] <= dropped_by]
        self.spent.update(dict.fromkeys(gone, Spending(order=dropped_by, sequence=sequence)))
        return gone

    def _cover(self, change: DecidedChange) -> DecidedChange:
        if change not in (alike := self._by_subject.setdefault(change.subject, [])):
            alike.append(change)
            self.covered.append(change)
        return change

    def _land(self, identity: str, order: str) -> None:
        self.merged.pop(identity, None)
        # Only a standing approval or a rename lets in again what it was spent on.
        if self.spent.pop(identity, None) or identity not in self.landed:
            self.landed[identity] = order


def new_flow_keys(changes: Iterable[Change]) -> dict[str, str]:
    return dict(pair for change in changes for pair in change.renamed_flows)


def under_new_names(decided: Iterable[DecidedChange], new_keys: Mapping[str, str]) -> Iterator[DecidedChange]:
    """A copy of each that a rename touches. Its fingerprint is no change's, so it labels flows and passes no build."""
    for change in decided:
        if not new_keys.keys().isdisjoint(change.flows):
            flows = tuple(new_keys.get(key, key) for key in change.flows)
            fingerprint = digest([flows, [each.model_dump(mode="json") for each in change.declared]])
            yield change.model_copy(update={"fingerprint": fingerprint, "flows": flows, "parts": None})
