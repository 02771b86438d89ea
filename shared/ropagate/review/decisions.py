"""A person's answer to changes, and the verdict that the answers so far give."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Literal

from pydantic import AwareDatetime

from ropagate.digest import digest
from ropagate.errors import UnusableInput
from ropagate.privacy.model import Form
from ropagate.privacy.obligations import Binding, declared_values
from ropagate.privacy.policy.model import Obligations, Strict
from ropagate.review.changes import Action, Change, ChangeKind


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

    def covers(self, category: str, form: Form, binding: Binding) -> bool:
        return (
            (self.activity, self.category, self.declared) == (binding.activity, category, binding.obligations)
            and set(_recipient_names(binding)) <= set(self.recipients)
            and not form.is_wider_than(self.form)
        )


class DecidedChange(Strict):
    fingerprint: str
    summary: str = ""
    flows: tuple[str, ...] = ()
    # What was declared at the time, in each binding: a supplied value holds until the declared one changes.
    declared: tuple[Obligations, ...] = ()


class Decision(Strict):
    format_version: Literal[1] = 1
    id: str
    outcome: Outcome
    reviewer: str
    reason: str
    decided_at: AwareDatetime
    expires_at: AwareDatetime | None = None
    obligations: Obligations = Obligations()
    standing: tuple[Standing, ...] = ()
    changes: tuple[DecidedChange, ...]

    def holds_at(self, moment: datetime) -> bool:
        return self.expires_at is None or moment < self.expires_at

    def stands_for(self, change: Change) -> bool:
        form = change.form
        if change.kind not in _OPEN_TO_STANDING or form is None or form is Form.ASSUMED or not change.bindings:
            return False
        return all(
            not binding.decided(self.obligations).missing
            and any(standing.covers(category, form, binding) for standing in self.standing)
            for binding in change.bindings
            for category in change.categories
        )


_OPEN_TO_STANDING = (ChangeKind.FLOW_ADDED, ChangeKind.FORM_WIDENED, ChangeKind.LOGIC_CHANGED)


def decide(
    changes: Sequence[Change],
    outcome: Outcome,
    *,
    reviewer: str,
    reason: str,
    now: datetime,
    obligations: Obligations | None = None,
    standing: bool = False,
    expires_at: datetime | None = None,
) -> Decision:
    if not reason.strip():
        raise UnusableInput("A decision needs a reason.", "Say why, in words that an auditor could follow.")
    supplied = obligations or Obligations()
    if outcome is Outcome.APPROVED:
        _require_complete(changes, supplied)
    return Decision(
        id=digest([sorted(change.fingerprint for change in changes), outcome, reviewer, now.isoformat()])[:16],
        outcome=outcome,
        reviewer=reviewer,
        reason=reason.strip(),
        decided_at=now,
        expires_at=expires_at,
        obligations=supplied,
        standing=_standing(changes) if standing and outcome is Outcome.APPROVED else (),
        changes=tuple(
            DecidedChange(
                fingerprint=change.fingerprint,
                summary=change.summary,
                flows=change.flows,
                declared=tuple(dict.fromkeys(binding.obligations for binding in change.bindings)),
            )
            for change in changes
        ),
    )


def pick(changes: Sequence[Change], prefixes: Sequence[str]) -> list[Change]:
    """The changes whose fingerprints start so; all of them if none is named."""
    picked = {}
    for prefix in prefixes:
        matches = [change for change in changes if prefix and change.fingerprint.startswith(prefix.lower())]
        if len(matches) != 1:
            raise UnusableInput(
                f"{len(matches) or 'No'} open changes have a fingerprint that starts with {prefix}.",
                "Copy the fingerprint from the report's Change line.",
            )
        picked[matches[0].fingerprint] = matches[0]
    return list(picked.values() if prefixes else changes)


def _require_complete(changes: Sequence[Change], supplied: Obligations) -> None:
    given = declared_values(supplied)
    missing = dict.fromkeys(name for change in changes for name in change.missing if name not in given)
    if missing:
        flags = " ".join("--" + name.replace("_", "-") for name in missing)
        raise UnusableInput(
            f"An approval needs complete obligations, and these are missing: {', '.join(missing)}.",
            f"Supply them with the decision ({flags}), or declare them in the policy.",
        )


def _standing(changes: Sequence[Change]) -> tuple[Standing, ...]:
    scopes = dict.fromkeys(
        Standing(
            activity=binding.activity,
            category=category,
            recipients=_recipient_names(binding),
            form=change.form,
            declared=binding.obligations,
        )
        for change in changes
        if change.kind in _OPEN_TO_STANDING and change.form and change.form is not Form.ASSUMED
        for binding in change.bindings
        if binding.activity
        for category in change.categories
    )
    if not scopes:
        raise UnusableInput(
            "A standing approval needs a traced flow in an activity, and these changes have none.",
            "Approve them once, or first select the models in an activity of the policy.",
        )
    return tuple(scopes)


def _recipient_names(binding: Binding) -> tuple[str, ...]:
    return tuple(sorted(f"{each.kind}:{each.name}" + (":outside" * each.outside) for each in binding.recipients))


@dataclass(frozen=True, slots=True)
class Judged:
    change: Change
    decision: Decision | None = None

    @property
    def is_pending(self) -> bool:
        return self.change.action is Action.REVIEW and self.decision is None

    @property
    def is_rejected(self) -> bool:
        return self.decision is not None and self.decision.outcome is Outcome.REJECTED


@dataclass(frozen=True, slots=True)
class Verdict:
    changes: tuple[Judged, ...]

    @property
    def pending(self) -> list[Change]:
        return [judged.change for judged in self.changes if judged.is_pending]

    @property
    def rejected(self) -> list[Change]:
        return [judged.change for judged in self.changes if judged.is_rejected]

    @property
    def passes(self) -> bool:
        return not self.pending and not self.rejected


def judge(changes: Iterable[Change], decisions: Iterable[Decision], now: datetime) -> Verdict:
    """The latest decision on a change's own fingerprint counts, and only without one a standing approval."""
    in_force = sorted((each for each in decisions if each.holds_at(now)), key=lambda each: (each.decided_at, each.id))
    direct = {decided.fingerprint: decision for decision in in_force for decided in decision.changes}
    standing = [decision for decision in reversed(in_force) if decision.standing]

    def decision_on(change: Change) -> Decision | None:
        if change.action is not Action.REVIEW:
            return None
        return direct.get(change.fingerprint) or next((each for each in standing if each.stands_for(change)), None)

    return Verdict(tuple(Judged(change, decision_on(change)) for change in changes))
