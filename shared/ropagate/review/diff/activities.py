"""Changes in what the policy says of an activity besides its obligations: its name, its people, its safeguards."""

from collections.abc import Iterable, Iterator

from ropagate.privacy.obligations import plain
from ropagate.privacy.policy.model import Activity, Policy
from ropagate.privacy.screening import decides_automatically, is_vulnerable
from ropagate.privacy.spelling import quoted
from ropagate.review.activity_names import current_name, trace_of
from ropagate.review.align.pair import Pair
from ropagate.review.changes import Action, Change, ChangeKind
from ropagate.text import listing

# What it is bound to, and how it reads.
_Difference = tuple[Action, tuple[object, ...], str]

_RISKS = {
    "vulnerable_subjects": "it would concern vulnerable people",
    "scoring": "it would score or profile people",
    "monitoring": "it would monitor people",
    "large_scale": "it would be on a large scale",
}


def activity_changes(pair: Pair, moves: Iterable[tuple[str, str]]) -> Iterator[Change]:
    """`moves` holds each activity that some personal data has left, with the one that it has joined instead."""
    before, after = pair.before.policy, pair.after.policy
    heirs = {
        name: name if name in after.activities else current_name(pair.after, name, trace_of(pair.before, name))
        for name in before.activities
    }
    yield from _name_changes(pair, heirs)
    for was, name in sorted({*moves, *((was, name) for was, name in heirs.items() if name)}):
        old, new = before.activities[was], after.activities[name]
        place = (
            f"In {quoted(name)}" if heirs[was] == name else f"For data that moves from {quoted(was)} to {quoted(name)}"
        )
        for action, meaning, clause in (*_of_people(old, new), *_of_parties(old, new), *_of_security(old, new, after)):
            kind = ChangeKind.POLICY_LOOSENED if action is Action.REVIEW else ChangeKind.OBLIGATION_FILLED
            yield pair.change(kind, action, ["activity", name, *meaning], f"{place}, {clause}.")


def _name_changes(pair: Pair, heirs: dict[str, str | None]) -> Iterator[Change]:
    before, after = pair.before.policy.activities, pair.after.policy.activities
    unclaimed = after.keys() - heirs.values()
    for was, name in heirs.items():
        if name is None and unclaimed:
            summary = (
                f"The activity {quoted(was)} is gone, and with it the answers and reviews given for it. "
                f"If it became {listing(map(quoted, sorted(unclaimed)), 3)}, write `formerly: {was}` there."
            )
        elif name and name != was:
            kept = (
                "Its answers and reviews follow it."
                if was in after[name].formerly
                else f"Write `formerly: {was}` in it, or its older answers and reviews may drop out of the record."
            )
            summary = f"The activity {quoted(was)} is now {quoted(name)}. {kept} Its standing approvals end."
        else:
            continue
        yield pair.change(ChangeKind.RENAMED, Action.RECORD, ["activity", was, name], summary)
    known = {*before, *(former for activity in before.values() for former in activity.formerly)}
    for name, activity in after.items():
        for former in sorted(set(activity.formerly) - known):
            summary = f"The activity {quoted(name)} takes over the answers and reviews given for {quoted(former)}."
            yield pair.change(ChangeKind.OBLIGATION_FILLED, Action.NOTIFY, ["activity", name, former], summary)


def _beyond(texts: Iterable[str], others: Iterable[str]) -> list[str]:
    known = set(map(plain, others))
    return [text for text in texts if plain(text) not in known]


def _of_people(old: Activity, new: Activity) -> Iterator[_Difference]:
    for people in _beyond(new.data_subjects, old.data_subjects):
        # No list of words knows every vulnerable group, so the reviewer hears of the others too.
        action = Action.REVIEW if is_vulnerable(people) else Action.NOTIFY
        yield action, ("subjects", plain(people)), f"the data subjects now include {quoted(people)}"
    for field, clause in _RISKS.items():
        was, now = getattr(old, field), getattr(new, field)
        if now and not was:
            is_filled_in = was is None and field != "vulnerable_subjects"
            yield Action.NOTIFY if is_filled_in else Action.REVIEW, (field,), clause
        elif now is False and was is not False:
            yield Action.NOTIFY, (field, False), f"the screening for an impact assessment would rule out {field}"
    if decides_automatically(new) and not decides_automatically(old):
        action = Action.NOTIFY if old.automated_decisions is None else Action.REVIEW
        yield action, ("automated_decisions",), "decisions about people would be made automatically"


def _of_parties(old: Activity, new: Activity) -> Iterator[_Difference]:
    processors = {plain(party.name) for party in old.recipients if party.processor}
    for party in new.recipients:
        if plain(party.name) in processors and not party.processor:
            yield (
                Action.REVIEW,
                ("processor", plain(party.name)),
                f"{quoted(party.name)} would no longer be a processor",
            )
    for role, field in (("a joint controller", "joint_controllers"), ("a controller that it serves", "on_behalf_of")):
        for name in _beyond(*([each.name for each in getattr(activity, field)] for activity in (new, old))):
            yield Action.REVIEW, (field, plain(name)), f"{quoted(name)} would be {role}"
    if old.on_behalf_of and not new.on_behalf_of:
        yield Action.REVIEW, ("on_behalf_of",), "the organisation would be the controller, and no longer a processor"


def _of_security(old: Activity, new: Activity, policy: Policy) -> Iterator[_Difference]:
    for measure in _beyond(old.security_measures, (*new.security_measures, *policy.security_measures)):
        yield Action.REVIEW, ("security", plain(measure)), f"the security measure {quoted(measure)} would be dropped"
