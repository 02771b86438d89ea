"""One difference of meaning between a build and its base."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from ropagate.privacy.model import Form, Hop
from ropagate.privacy.obligations import REQUIRED, Binding, Recipient
from ropagate.review.fingerprint import Parts


class Action(StrEnum):
    # It breaks a rule of the policy. No approval or override lifts it.
    FORBID = "forbid"
    REVIEW = "review"
    # Blocks nothing, but the reviewer gets one task for it when it reaches the default branch.
    NOTIFY = "notify"
    RECORD = "record"


class ChangeKind(StrEnum):
    """Stable codes: they are part of fingerprints."""

    FLOW_ADDED = "flow_added"
    FLOW_REMOVED = "flow_removed"
    FORM_WIDENED = "form_widened"
    FORM_NARROWED = "form_narrowed"
    LOGIC_CHANGED = "logic_changed"
    RENAMED = "renamed"
    MARK_ADDED = "mark_added"
    MARK_REMOVED = "mark_removed"
    CLAIM_ADDED = "claim_added"
    SHAPING_ADDED = "shaping_added"
    CONDITION_CHANGED = "condition_changed"
    RECIPIENT_ADDED = "recipient_added"
    RECIPIENT_REMOVED = "recipient_removed"
    STORAGE_ADDED = "storage_added"
    BLIND_SPOT = "blind_spot"
    OBLIGATION_CHANGED = "obligation_changed"
    OBLIGATION_FILLED = "obligation_filled"
    POLICY_LOOSENED = "policy_loosened"
    UNMARKED_COLUMN = "unmarked_column"
    RULE_BROKEN = "rule_broken"
    LINKED_ADDED = "linked_added"
    REIDENTIFIED = "reidentified"
    FILTER_DROPPED = "filter_dropped"
    MOVED = "moved"
    PROTECTION_REMOVED = "protection_removed"
    # A flow that was there before reviews began.
    EXISTING = "existing"
    # An activity whose regular review has fallen due.
    REVIEW_DUE = "review_due"


class Barred(NamedTuple):
    """A rule, and the places to which it lets no transfer of this data go."""

    rule: str
    places: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Cause:
    """The edits that a change comes from."""

    # The same for all changes of one cause, on every target.
    key: str
    # Whole sentences, such as "stg_users now reads users in place of user."
    summary: str
    file: str = ""
    line: int = 1


@dataclass(frozen=True, slots=True)
class Change:
    kind: ChangeKind
    action: Action
    fingerprint: str
    # One plain sentence. It holds users' text, so each format escapes it.
    summary: str
    node: str = ""
    table: str = ""
    column: str = ""
    file: str = ""
    categories: tuple[str, ...] = ()
    # Whether one of them falls under Article 9 or 10.
    is_special: bool = False
    form: Form | None = None
    path: tuple[Hop, ...] = ()
    # The obligations that an approval must leave complete. Empty where the change puts no data to use.
    bindings: tuple[Binding, ...] = ()
    # The keys of the flows that a decision on this change speaks for.
    flows: tuple[str, ...] = ()
    # For a rename: the old and the new key of each flow into or out of the table.
    renamed_flows: tuple[tuple[str, str], ...] = ()
    # None where the change puts no data to use, so that its meaning is all that an approval is bound to.
    parts: Parts | None = None
    cause: Cause | None = None
    # The categories as they read inside a sentence.
    category_labels: tuple[str, ...] = ()
    # Those of its table, also where it binds no obligations.
    activities: tuple[str, ...] = ()
    barred: tuple[Barred, ...] = ()
    # For a condition on rows, which binds no obligations: who gets those rows, from its table or one below.
    audience: tuple[Recipient, ...] = ()
    # Set when it is judged: the parts in which its use is wider than one that was approved.
    outgrown: tuple[str, ...] = field(default=(), compare=False)

    @property
    def subjects(self) -> tuple[str, ...]:
        """A decided change can cover this one only if its `subject` is one of these."""
        return (self.parts.subject, self.fingerprint) if self.parts else (self.fingerprint,)

    @property
    def identity(self) -> str:
        """Changes with the same identity get the same answer. One fingerprint may stand for a narrow or a wide use."""
        return self.parts.digest if self.parts else self.fingerprint

    @property
    def missing(self) -> tuple[str, ...]:
        lacking = {name for binding in self.bindings for name in binding.missing}
        return tuple(name for name in REQUIRED if name in lacking)

    @property
    def recipients(self) -> set[Recipient]:
        return {*self.audience, *(each for binding in self.bindings for each in binding.recipients)}

    @property
    def leaves_company(self) -> bool:
        return any(recipient.outside for recipient in self.recipients)
