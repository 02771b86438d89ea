"""What a privacy officer still has to answer, grouped so that one answer settles many flows."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ropagate.privacy.categories import unknown_category
from ropagate.privacy.model import Analysis, Category, Flow, Origin
from ropagate.privacy.obligations import Binding, bind, bind_table, origin_obligations
from ropagate.privacy.policy.countries import ADEQUACY_AS_OF, EEA
from ropagate.privacy.policy.model import Adequacy, Transfer

_MISSING = {
    "legal_basis": "The legal basis is missing.",
    "purpose": "The purpose is missing.",
    "retention_days": "The retention period is missing.",
    "transfer": "It is not said whether the data leaves the EEA.",
}


@dataclass(frozen=True, slots=True)
class Problem:
    """Codes are stable. `field` is the obligation to supply or change."""

    code: str
    field: str
    message: str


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


def open_items(analysis: Analysis, bound: Iterable[tuple[Flow, tuple[Binding, ...]]] | None = None) -> list[OpenItem]:
    """Article 9 and 10 data comes first, then whatever affects most flows."""
    pairs = list(((flow, bind(analysis, flow)) for flow in analysis.uses()) if bound is None else bound)
    kept_at_origin = _retention_at_origins(analysis, pairs)
    problems: dict[tuple[str | None, str], dict[Problem, None]] = defaultdict(dict)
    tables: dict[tuple[str | None, str], Counter[str]] = defaultdict(Counter)
    for flow, bindings in pairs:
        for binding in bindings:
            if found := binding_problems(analysis, flow.category, binding, kept_at_origin[flow.origin]):
                problems[binding.activity, flow.category].update(dict.fromkeys(found))
                tables[binding.activity, flow.category][flow.node] += 1
    items = [
        OpenItem(*group, tuple(problems[group]), counts.total(), tuple(sorted(counts)))
        for group, counts in tables.items()
    ]
    return sorted(
        items,
        key=lambda item: (
            not _category(analysis, item.category).article,
            -item.flows,
            item.activity or "",
            item.category,
        ),
    )


def binding_problems(
    analysis: Analysis, category: str, binding: Binding, days_at_origin: int | None = None
) -> list[Problem]:
    given, article = binding.obligations, _category(analysis, category).article
    problems = [Problem(f"missing_{name}", name, _MISSING[name]) for name in binding.missing]
    if article == 9 and not given.article_9_condition:
        message = "Article 9 data needs a condition as well as a legal basis."
        problems.append(Problem("missing_article_9_condition", "article_9_condition", message))
    if article == 10 and not given.authorising_law:
        message = "Article 10 data needs a law that authorises its use."
        problems.append(Problem("missing_authorising_law", "authorising_law", message))
    if given.legal_basis == "legitimate_interests" and not given.balancing_test:
        problems.append(
            Problem("missing_balancing_test", "balancing_test", "Legitimate interests need a balancing test.")
        )
    if isinstance(given.transfer, Transfer):
        problems += _transfer_problems(given.transfer, analysis.policy.adequacy)
    if given.retention_days is not None:
        settings = analysis.policy.categories.get(category)
        ceiling = settings.max_retention_days if settings else None
        problems += _retention_problems(given.retention_days, ceiling, days_at_origin)
    return problems


def _category(analysis: Analysis, category: str) -> Category:
    return analysis.categories.get(category) or unknown_category(category)


def _transfer_problems(transfer: Transfer, adequacy: Adequacy) -> Iterator[Problem]:
    country = transfer.country
    if country in EEA or country in adequacy.countries:
        return
    if transfer.mechanism is None:
        yield Problem("missing_transfer_mechanism", "transfer", f"The transfer to {country} has no mechanism.")
    elif (
        transfer.mechanism in ("adequacy", "data_privacy_framework") and country not in adequacy.countries_if_certified
    ):
        message = f"{country} is not on the adequacy list (of {ADEQUACY_AS_OF:%B %Y}, with the policy's changes)."
        yield Problem("country_not_adequate", "transfer", message)


def _retention_problems(days: int, ceiling: int | None, at_origin: int | None) -> Iterator[Problem]:
    if ceiling is not None and days > ceiling:
        message = f"It is kept for {days} days, and the category's ceiling is {ceiling}."
        yield Problem("retention_over_ceiling", "retention_days", message)
    if at_origin is not None and days > at_origin:
        message = f"It is kept for {days} days, and at its origin for only {at_origin}."
        yield Problem("retention_over_origin", "retention_days", message)


def _retention_at_origins(
    analysis: Analysis, pairs: list[tuple[Flow, tuple[Binding, ...]]]
) -> dict[Origin, int | None]:
    """An origin in several activities is kept for the longest of their periods."""
    at_origin = {flow.origin: bindings for flow, bindings in pairs if (flow.node, flow.column) == flow.origin[:2]}
    for flow, _ in pairs:
        if flow.origin not in at_origin:
            table = analysis.tables[flow.origin.node]
            at_origin[flow.origin] = bind_table(analysis, table, flow.category, origin_obligations(analysis, flow))
    return {
        origin: max(filter(None, (binding.obligations.retention_days for binding in bindings)), default=None)
        for origin, bindings in at_origin.items()
    }
