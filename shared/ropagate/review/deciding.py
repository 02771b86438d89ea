"""Makes a decision from a reviewer's answer, or says what the answer lacks."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime

from ropagate.digest import digest
from ropagate.errors import UnusableInput
from ropagate.privacy.model import Form
from ropagate.privacy.obligations import REQUIRED, Binding, declared_values, lacks
from ropagate.privacy.policy.model import Obligations
from ropagate.privacy.problems import unmet
from ropagate.privacy.spelling import quoted
from ropagate.review.changes import Change
from ropagate.review.decisions import (
    OPEN_TO_STANDING,
    DecidedChange,
    Decision,
    Outcome,
    Replaced,
    Standing,
    broken_rules,
    recipient_names,
)
from ropagate.text import listing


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
        name for each in changes for one in each.bindings for name in broken_rules(each, decision.applied_to(one))
    ]:
        raise UnusableInput(
            f"The policy's rule {listing(map(quoted, rules))} forbids that transfer of this data.",
            "Keep the data where the rule allows, or reject the change.",
        )
    by_default = decision.reason if any(binding.collected_for for binding in settled) else None
    return decision.model_copy(update={"compatibility": (compatibility or "").strip() or by_default})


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
            recipients=recipient_names(binding),
            form=change.form,
            declared=binding.obligations,
            storage=change.parts and change.parts.use.storage,
            guards=change.parts.use.guards if change.parts else (),
            matches=change.parts.use.matches if change.parts else (),
            finds_person=not change.parts or change.parts.use.finds_person,
        )
        for change in changes
        if change.kind in OPEN_TO_STANDING and change.form and change.form is not Form.ASSUMED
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
