"""A person's answer to changes, as it is stored, and what it covers."""

from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import Literal

from pydantic import AwareDatetime

from ropagate.privacy.model import Form, KeyMatch, Storage
from ropagate.privacy.obligations import Binding, StatedBy, declared_values, lacks, parts_of
from ropagate.privacy.policy.model import Obligations, Strict
from ropagate.privacy.problems import unmet
from ropagate.privacy.row_tests import Guard
from ropagate.privacy.rules import forbidden_countries
from ropagate.privacy.uses import Use
from ropagate.review.activity_names import ActivitySeen
from ropagate.review.changes import Change, ChangeKind
from ropagate.review.fingerprint import Parts


class Outcome(StrEnum):
    APPROVED = "approved"
    REJECTED = "rejected"


class Standing(Strict):
    """Later flows that an approval also covers."""

    activity: str
    category: str
    recipients: tuple[str, ...]
    form: Form
    # As declared when it was given: a column that declares other terms for itself is not covered.
    declared: Obligations
    # How the tables kept the data, and to which people. None in format 1, which covers any.
    storage: Storage | None = None
    guards: tuple[Guard, ...] = ()
    matches: tuple[KeyMatch, ...] = ()
    finds_person: bool = True

    def covers(self, category: str, form: Form, binding: Binding, use: Use | None = None) -> bool:
        if self.storage and not (use and self._handling(self.storage, use).covers_handling(use)):
            return False
        return (
            (self.activity, self.category, self.declared) == (binding.activity, category, binding.obligations)
            and set(recipient_names(binding)) <= set(self.recipients)
            and not form.is_wider_than(self.form)
        )

    def _handling(self, storage: Storage, later: Use) -> Use:
        return Use(storage, later.recipients, self.guards, matches=self.matches, finds_person=self.finds_person)


class DecidedChange(Strict):
    fingerprint: str
    summary: str = ""
    flows: tuple[str, ...] = ()
    # What was declared at the time, in each binding: a supplied value holds until the declared one changes.
    declared: tuple[Obligations, ...] = ()
    parts: Parts | None = None

    @classmethod
    def of(cls, change: Change) -> "DecidedChange":
        return cls(
            fingerprint=change.fingerprint,
            summary=change.summary,
            flows=change.flows,
            declared=tuple(dict.fromkeys(binding.obligations for binding in change.bindings)),
            parts=change.parts,
        )

    @property
    def subject(self) -> str:
        return self.parts.subject if self.parts else self.fingerprint

    @property
    def identity(self) -> str:
        return self.parts.digest if self.parts else self.fingerprint

    def speaks_for(self, change: Change, outcome: Outcome) -> bool:
        """An approval holds for a narrower use, and a rejection for a wider one."""
        if not self.parts or not change.parts:
            return self.fingerprint == change.fingerprint
        wider, narrower = (self.parts, change.parts) if outcome is Outcome.APPROVED else (change.parts, self.parts)
        return wider.subject == narrower.subject and wider.use.covers(narrower.use)


class Replaced(Strict):
    """A stated value that a decision sets aside."""

    activity: str | None
    stated: Obligations


class Decision(Strict):
    format_version: Literal[1, 2] = 2
    id: str
    outcome: Outcome
    reviewer: str
    reason: str
    decided_at: AwareDatetime
    expires_at: AwareDatetime | None = None
    obligations: Obligations = Obligations()
    standing: tuple[Standing, ...] = ()
    changes: tuple[DecidedChange, ...]
    # The obligations that some change lacked. Their values fill gaps, and leave stated ones alone.
    fills: tuple[str, ...] = ()
    replaces: tuple[Replaced, ...] = ()
    # The subjects of the changes that the reviewer saw and left undecided. A standing approval passes over them.
    left_open: tuple[str, ...] = ()
    # Why the purpose is compatible with the one that the data was collected for, where they differ (Article 6(4)).
    compatibility: str | None = None
    # The activities that it reviews as a whole. Their next review is counted from it.
    reviewed_activities: tuple[str, ...] = ()
    seen: tuple[ActivitySeen, ...] = ()
    # The ids of the decisions whose standing approvals for those activities go on until their next review.
    renews: tuple[str, ...] = ()

    @property
    def is_regular_review(self) -> bool:
        """It reviews activities as a whole, and approves no flow."""
        return bool(self.reviewed_activities) and not any(change.flows for change in self.changes)

    def values_for(self, binding: Binding) -> dict[str, object]:
        """From format 2 on, a value that only the data's origin states counts as a gap too."""
        inherited = {name for name, source in binding.sources.items() if source is StatedBy.ORIGIN}
        return {
            name: value
            for name, value in declared_values(self.obligations).items()
            if name not in self.fills
            or lacks(binding.obligations, name)
            or (self.format_version > 1 and not inherited.isdisjoint(parts_of(name)))
        }

    def applied_to(self, binding: Binding) -> Binding:
        return binding.decided(Obligations().model_copy(update=self.values_for(binding)))

    @cached_property
    def _left_open(self) -> frozenset[str]:
        return frozenset(self.left_open)

    def holds_at(self, moment: datetime) -> bool:
        return self.expires_at is None or moment < self.expires_at

    def stands_for(self, change: Change) -> bool:
        form = change.form
        if change.kind not in OPEN_TO_STANDING or form is None or form is Form.ASSUMED or not change.bindings:
            return False
        return change.subjects[0] not in self._left_open and all(
            not (settled := self.applied_to(binding)).missing
            and not unmet(settled)
            and not broken_rules(change, settled)
            and any(
                standing.covers(category, form, binding, change.parts.use if change.parts else None)
                for standing in self.standing
            )
            for binding in change.bindings
            for category in change.categories
        )


OPEN_TO_STANDING = (ChangeKind.FLOW_ADDED, ChangeKind.FORM_WIDENED, ChangeKind.LOGIC_CHANGED)


def broken_rules(change: Change, settled: Binding) -> list[str]:
    if settled.sources.get("transfer") is not StatedBy.DECISION:
        return []
    return [rule for rule, places in change.barred if forbidden_countries(places, settled.obligations.transfer)]


def recipient_names(binding: Binding) -> tuple[str, ...]:
    return tuple(sorted(f"{each.kind}:{each.name}" + (":outside" * each.outside) for each in binding.recipients))
