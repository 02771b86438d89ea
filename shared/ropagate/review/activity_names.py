"""Knows an activity again after it was renamed, so that what reviewers said of it is not lost."""

from collections import Counter
from collections.abc import Iterable

from ropagate.errors import UnusableInput
from ropagate.privacy.model import Analysis
from ropagate.privacy.policy.model import Policy, Strict
from ropagate.privacy.spelling import did_you_mean, quoted

_MOST_TABLES = 50


class ActivityTrace(Strict):
    """Enough to know an activity again under another name."""

    purpose: str | None = None
    select: tuple[str, ...] = ()
    # Some of its tables' ids.
    tables: tuple[str, ...] = ()
    # The policy's other activities, none of which can be this one renamed.
    others: tuple[str, ...] = ()


class ActivitySeen(Strict):
    """An activity as it stood when it was reviewed as a whole."""

    name: str
    trace: ActivityTrace
    # Such as "tables" or "recipients", each with its values in words.
    aspects: dict[str, tuple[str, ...]]


def trace_of(analysis: Analysis, name: str) -> ActivityTrace:
    activities = analysis.policy.activities
    tables = sorted(uid for uid, table in analysis.tables.items() if name in table.activities)
    return ActivityTrace(
        purpose=activities[name].purpose,
        select=tuple(sorted(activities[name].select)),
        tables=tuple(tables[:: len(tables) // _MOST_TABLES + 1]),
        others=tuple(sorted(activities.keys() - {name})),
    )


def declared_name(policy: Policy, name: str) -> str | None:
    """What the policy now calls the activity, going by `formerly` alone."""
    if name in policy.activities:
        return name
    return next((heir for heir, activity in policy.activities.items() if name in activity.formerly), None)


def current_name(analysis: Analysis, name: str, trace: ActivityTrace | None) -> str | None:
    """Else the one new activity with its purpose, and with its selectors or most of its tables."""
    if (declared := declared_name(analysis.policy, name)) or trace is None:
        return declared
    held = Counter(each for uid in trace.tables if uid in analysis.tables for each in analysis.tables[uid].activities)
    heirs = [
        heir
        for heir, activity in analysis.policy.activities.items()
        if {heir, *activity.formerly}.isdisjoint(trace.others) and trace.purpose in (None, activity.purpose)
        if tuple(sorted(activity.select)) == trace.select or 2 * held[heir] > len(trace.tables)
    ]
    return heirs[0] if len(heirs) == 1 else None


def require_activities(policy: Policy, names: Iterable[str]) -> None:
    known = policy.activities
    for name in names:
        if name not in known:
            hint = did_you_mean(name, known).strip() or f"Its activities are: {', '.join(known) or 'none'}."
            raise UnusableInput(f"The policy has no activity {quoted(name)}.", hint)
