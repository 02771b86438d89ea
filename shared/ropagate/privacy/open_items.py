"""What a privacy officer still has to answer, grouped so that one answer settles many flows."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from ropagate.privacy.groups import Group, Grouper
from ropagate.privacy.model import Analysis
from ropagate.privacy.problems import Problem, binding_problems


@dataclass(frozen=True, slots=True)
class OpenItem:
    # None for data outside any activity.
    activity: str | None
    category: str
    problems: tuple[Problem, ...]
    # How many flows have one of the problems, and the ids of their tables.
    flows: int
    tables: tuple[str, ...]

    @property
    def summary(self) -> str:
        return " ".join(problem.message for problem in self.problems)


def open_items(analysis: Analysis, groups: Iterable[Group] | None = None) -> list[OpenItem]:
    """Article 9 and 10 data comes first, then whatever affects most flows."""
    problems: dict[tuple[str | None, str], dict[Problem, None]] = defaultdict(dict)
    tables: dict[tuple[str | None, str], Counter[str]] = defaultdict(Counter)
    for group in Grouper(analysis).all() if groups is None else groups:
        for binding in group.bindings:
            if found := binding_problems(binding, group.days_at_origin):
                problems[binding.activity, group.category].update(dict.fromkeys(found))
                tables[binding.activity, group.category][group.table.unique_id] += len(group.flows)
    items = [
        OpenItem(*key, tuple(problems[key]), counts.total(), tuple(sorted(counts))) for key, counts in tables.items()
    ]
    special = {category.id for category in analysis.categories.values() if category.article}
    return sorted(
        items, key=lambda item: (item.category not in special, -item.flows, item.activity or "", item.category)
    )
