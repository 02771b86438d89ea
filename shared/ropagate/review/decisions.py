"""A person's answer to changes, and the verdict that the answers so far give."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import Literal

from pydantic import AwareDatetime

from ropagate.digest import digest
from ropagate.errors import UnusableInput
from ropagate.privacy.model import Form, KeyMatch, Storage
from ropagate.privacy.obligations import REQUIRED, Binding, StatedBy, declared_values, lacks, parts_of
from ropagate.privacy.policy.model import Obligations, Strict
from ropagate.privacy.problems import unmet
from ropagate.privacy.row_tests import Guard
from ropagate.privacy.rules import forbidden_countries
from ropagate.privacy.spelling import quoted
from ropagate.privacy.uses import Use
from ropagate.review.activity_names import ActivitySeen
from ropagate.review.changes import Action, Change, ChangeKind
from ropagate.review.fingerprint import Parts
from ropagate.text import listing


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
            and set(_recipient_names(binding)) <= set(self.recipients)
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
        if change.kind not in _OPEN_TO_STANDING or form is None or form is Form.ASSUMED or not change.bindings:
            return False
        return change.subjects[0] not in self._left_open and all(
            not (settled := self.applied_to(binding)).missing
            and not unmet(settled)
            and not _broken_rules(change, settled)
            and any(
                standing.covers(category, form, binding, change.parts.use if change.parts else None)
                for standing in self.standing
            )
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
    left_open: Iterable[Change] = (),
    compatibility: str | None = None,
    reviewed_activities: Iterable[str] = (),
) -> Decision:
    if not reason.strip():
        raise UnusableInput("A decision needs a reason.", "Say why, in words that an auditor could follow.")
    supplied = obligations or Obligations()
    bindings = [binding for change in changes for binding in change.bindings]
    fills = tuple(name for name in declared_values(supplied) if any(lacks(each.obligations, name) for each in bindings))
    decision = Decision(
        id=digest([sorted(change.fingerprint for change in changes), outcome, reviewer, now.isoformat()])[:16],
        outcome=outcome,
        reviewer=reviewer,
        reason=reason.strip(),
        decided_at=now,
        expires_at=expires_at,
        obligations=supplied,
        standing=_standing(changes) if standing and outcome is Outcome.APPROVED else (),
        changes=tuple(map(DecidedChange.of, changes)),
        fills=fills,
        replaces=_replaced(bindings, supplied, fills),
        left_open=tuple(sorted({change.subjects[0] for change in left_open})) if standing else (),
        reviewed_activities=tuple(sorted(set(reviewed_activities))),
    )
    if outcome is not Outcome.APPROVED:
        return decision
    settled = [decision.applied_to(binding) for binding in bindings]
    _require_complete(settled)
    if rules := [
        name for each in changes for one in each.bindings for name in _broken_rules(each, decision.applied_to(one))
    ]:
        raise UnusableInput(
            f"The policy's rule {listing(map(quoted, rules))} forbids that transfer of this data.",
            "Keep the data where the rule allows, or reject the change.",
        )
    by_default = decision.reason if any(binding.collected_for for binding in settled) else None
    return decision.model_copy(update={"compatibility": (compatibility or "").strip() or by_default})


def _broken_rules(change: Change, settled: Binding) -> list[str]:
    if settled.sources.get("transfer") is not StatedBy.DECISION:
        return []
    return [rule for rule, places in change.barred if forbidden_countries(places, settled.obligations.transfer)]


def _replaced(bindings: Iterable[Binding], supplied: Obligations, fills: Collection[str]) -> tuple[Replaced, ...]:
    given = {name: value for name, value in declared_values(supplied).items() if name not in fills}
    found = (
        Replaced(activity=each.activity, stated=Obligations().model_copy(update=stated))
        for each in bindings
        if (stated := {name: was for name, value in given.items() if (was := getattr(each.obligations, name)) != value})
    )
    return tuple(dict.fromkeys(found))


def _require_complete(settled: Sequence[Binding]) -> None:
    missing = [name for name in REQUIRED if any(name in binding.missing for binding in settled)]
    problems = dict.fromkeys(problem for binding in settled for problem in unmet(binding))
    if not missing and not problems:
        return
    cause = f", and these are missing: {', '.join(missing)}." if missing else "."
    names = dict.fromkeys((*missing, *(problem.field for problem in problems)))
    flags = " ".join("--" + name.replace("_", "-") for name in names)
    raise UnusableInput(
        " ".join((f"An approval needs complete obligations{cause}", *(problem.message for problem in problems))),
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
            storage=change.parts and change.parts.use.storage,
            guards=change.parts.use.guards if change.parts else (),
            matches=change.parts.use.matches if change.parts else (),
            finds_person=not change.parts or change.parts.use.finds_person,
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
    is_direct: bool = True

    @property
    def is_pending(self) -> bool:
        return self.change.action is Action.REVIEW and self.decision is None

    @property
    def is_standing(self) -> bool:
        """Whether it passes under a standing approval that was given for another change."""
        return self.decision is not None and not self.is_direct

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
    def forbidden(self) -> list[Change]:
        return [judged.change for judged in self.changes if judged.change.action is Action.FORBID]

    @property
    def passes(self) -> bool:
        return not self.pending and not self.rejected and not self.forbidden


def judge(
    changes: Iterable[Change],
    decisions: Iterable[Decision],
    now: datetime,
    may_cover: Callable[[Decision, Change], bool] = lambda _decision, _change: True,
) -> Verdict:
    """The latest decision that speaks for a change counts, and only without one a standing approval."""
    in_force = sorted((each for each in decisions if each.holds_at(now)), key=lambda each: (each.decided_at, each.id))
    by_subject: dict[str, list[tuple[int, DecidedChange]]] = {}
    for place, decision in enumerate(in_force):
        for decided in decision.changes:
            by_subject.setdefault(decided.subject, []).append((place, decided))
    standing = [decision for decision in reversed(in_force) if decision.standing]

    def judged(change: Change) -> Judged:
        if change.action is not Action.REVIEW:
            return Judged(change)
        direct = [
            place
            for subject in change.subjects
            for place, decided in by_subject.get(subject, ())
            if decided.speaks_for(change, in_force[place].outcome) and may_cover(in_force[place], change)
        ]
        if direct:
            return Judged(change, in_force[max(direct)])
        covering = (each for each in standing if each.stands_for(change) and may_cover(each, change))
        decision = next(covering, None)
        return Judged(change if decision else with_outgrown(change), decision, is_direct=False)

    def with_outgrown(change: Change) -> Change:
        """Or the reviewer would take it for the question that she has answered."""
        earlier = by_subject.get(change.subjects[0], ())
        approved = [each.parts for place, each in earlier if in_force[place].outcome is Outcome.APPROVED and each.parts]
        parts = tuple(approved[-1].use.outgrown_by(change.parts.use)) if approved and change.parts else ()
        return replace(change, outgrown=parts) if parts else change

    return Verdict(tuple(map(judged, changes)))
