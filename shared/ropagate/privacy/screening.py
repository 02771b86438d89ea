"""Screens an activity for an impact assessment (Article 35), by the criteria that a policy and a lineage can show."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ropagate.artifacts.model import NodeKind
from ropagate.privacy.groups import Group
from ropagate.privacy.model import Analysis, Form
from ropagate.privacy.policy.model import Activity
from ropagate.privacy.spelling import squash, words
from ropagate.text import listing

# The law gives no number, and rows are not people, so `large_scale` overrules this.
LARGE_SCALE_ROWS = 100_000

_VULNERABLE = re.compile(
    r"\b(?:child\w*|kids?|minors?|infants?|bab(?:y|ies)|toddlers?|teen\w*|adolescents?|youths?|juveniles?|pupils?"
    r"|school ?child\w*|young (?:people|persons?)|under ?(?:age|the age|1[0-8] ?s?\b)\w*|enfants?|mineurs?|kinder"
    r"|patients?|elderly|older people|pensioners?|disab\w+|asylum|refugees?|prisoners?|homeless|victims?|vulnerable"
    r"|employees?|staff|workers?)\b"
)
_SCORE_WORDS = frozenset({"score", "scoring", "propensity", "likelihood", "probability", "prediction", "predicted"})
# Each of these calls for an assessment alone. Of the others it takes two, as in the regulators' guidelines.
_ENOUGH_ALONE = ("special_data", "automated_decisions")


@dataclass(frozen=True, slots=True)
class Criterion:
    """Codes are stable."""

    code: str
    evidence: str


@dataclass(frozen=True, slots=True)
class Screening:
    criteria: tuple[Criterion, ...] = ()
    calls_for_assessment: bool = False


def is_vulnerable(data_subjects: str) -> bool:
    """Employees count, since they cannot freely refuse."""
    return _VULNERABLE.search(" ".join(words(data_subjects))) is not None


def says_none(text: str) -> bool:
    return squash(text) in ("none", "no", "false", "na", "notapplicable")


def decides_automatically(activity: Activity) -> bool:
    return activity.automated_decisions is not None and not says_none(activity.automated_decisions)


def screen(analysis: Analysis, activity: Activity, groups: Sequence[Group]) -> Screening:
    """`groups` are the activity's flows."""
    found = (*_of_people(analysis, activity, groups), *_of_processing(analysis, activity, groups))
    return Screening(found, len(found) > 1 or any(each.code in _ENOUGH_ALONE for each in found))


def _of_people(analysis: Analysis, activity: Activity, groups: Sequence[Group]) -> Iterator[Criterion]:
    held = {group.category for group in groups}
    if special := sorted(each.label for each in analysis.categories.values() if each.article and each.id in held):
        yield Criterion("special_data", f"Article 9 or 10 data: {listing(special)}")
    named = listing(filter(is_vulnerable, activity.data_subjects))
    if evidence := _stated_or(activity.vulnerable_subjects, named):
        yield Criterion("vulnerable_subjects", f"Vulnerable people: {evidence}")
    rows, name = max(((group.table.row_count or 0, group.table.name) for group in groups), default=(0, ""))
    if evidence := _stated_or(activity.large_scale, f"{name} has {rows:,} rows" if rows >= LARGE_SCALE_ROWS else ""):
        yield Criterion("large_scale", f"Large scale: {evidence}")


def _of_processing(analysis: Analysis, activity: Activity, groups: Sequence[Group]) -> Iterator[Criterion]:
    if evidence := _stated_or(activity.scoring, listing(sorted(set(_scores(groups))), 3)):
        yield Criterion("scoring", f"Scoring or profiling: {evidence}")
    if decides_automatically(activity):
        yield Criterion("automated_decisions", f"Automated decisions: {activity.automated_decisions}")
    if evidence := _stated_or(activity.monitoring, ""):
        yield Criterion("monitoring", f"Systematic monitoring: {evidence}")
    if evidence := _combination(analysis, groups):
        yield Criterion("combined_sources", f"Combined sources: {evidence}")


def _stated_or(stated: bool | None, seen: str) -> str:
    if stated is None:
        return seen
    return (seen or "the policy says so") if stated else ""


def _scores(groups: Sequence[Group]) -> Iterator[str]:
    for group in groups:
        for column in {flow.column for flow in group.flows if flow.form is not Form.AGGREGATED}:
            if not _SCORE_WORDS.isdisjoint(words(column)):
                yield f"{group.table.name}.{column}"


def _combination(analysis: Analysis, groups: Sequence[Group]) -> str:
    """The first table that holds personal data from more than one of dbt's sources."""
    systems: dict[str, set[str]] = {}
    for group in groups:
        origins = (analysis.tables[node] for node in {flow.origin.node for flow in group.flows})
        names = systems.setdefault(group.table.name, set())
        names.update(origin.name.partition(".")[0] for origin in origins if origin.kind is NodeKind.SOURCE)
        if len(names) > 1:
            return f"{group.table.name} holds data from {listing(sorted(names), 4)}"
    return ""
