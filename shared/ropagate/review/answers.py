"""A reviewer's answer to an open item, and the values that it gives a binding."""

from collections import Counter
from collections.abc import Iterable

from pydantic import AwareDatetime

from ropagate.privacy.model import Analysis
from ropagate.privacy.obligations import Binding, StatedBy, declared_values, lacks, parts_of
from ropagate.privacy.policy.model import Obligations, Policy, Strict


class ActivityTrace(Strict):
    """Enough to know an activity again under another name."""

    purpose: str | None = None
    select: tuple[str, ...] = ()
    # Some of its tables' ids.
    tables: tuple[str, ...] = ()
    # The policy's other activities, none of which can be this one renamed.
    others: tuple[str, ...] = ()


class Answer(Strict):
    """Fills the gaps of every flow of one category in one activity, and approves none of them."""

    activity: str | None
    category: str
    obligations: Obligations
    reviewer: str
    reason: str
    answered_at: AwareDatetime
    # Stated values that were at fault. The answer stands in for them until they change.
    corrects: tuple[Obligations, ...] = ()
    trace: ActivityTrace | None = None

    def values_for(self, binding: Binding, answered: Iterable[str] = ()) -> dict[str, object]:
        """It outranks what is only inherited, and the fields that earlier answers gave."""
        yielding = {*answered, *(name for name, source in binding.sources.items() if source in _INHERITED)}
        return {
            name: value
            for name, value in declared_values(self.obligations).items()
            if lacks(binding.obligations, name)
            or not yielding.isdisjoint(parts_of(name))
            or any(says_the_same(faulty, binding.obligations, name) for faulty in self.corrects)
        }


_INHERITED = (StatedBy.ORIGIN, StatedBy.CATEGORY)
_MOST_TABLES = 50


def says_the_same(one: Obligations, other: Obligations, name: str) -> bool:
    return all(getattr(one, part) == getattr(other, part) for part in parts_of(name))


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
