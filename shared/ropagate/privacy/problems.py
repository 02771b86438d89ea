"""What is missing from one binding's obligations, or at odds with the law or the policy."""

from collections.abc import Iterator
from dataclasses import dataclass

from ropagate.labels import period
from ropagate.privacy.obligations import Binding, Limits
from ropagate.privacy.policy.countries import ADEQUACY_AS_OF, EEA
from ropagate.privacy.policy.durations import days_named_in
from ropagate.privacy.policy.model import Adequacy, Destination, Obligations, Transfer

OVER_ORIGIN = "retention_over_origin"

_MISSING = {
    "legal_basis": "The legal basis is missing.",
    "purpose": "The purpose is missing.",
    "retention_days": "The retention period is missing.",
    "transfer": "It is not said whether the data leaves the EEA.",
}
_BUILT_IN_ADEQUACY = Adequacy()


@dataclass(frozen=True, slots=True)
class Problem:
    """Codes are stable. `field` is the obligation to supply or change."""

    code: str
    field: str
    message: str


def binding_problems(binding: Binding, days_at_origin: int | None = None) -> list[Problem]:
    given = binding.obligations
    problems = [Problem(f"missing_{name}", name, _MISSING[name]) for name in binding.missing]
    problems += unmet(binding)
    if binding.basis_is_proposal:
        message = "The legal basis is the one on which the data was collected. Nobody has confirmed it for this use."
        problems.append(Problem("unconfirmed_legal_basis", "legal_basis", message))
    elif given.legal_basis == "legitimate_interests" and not given.balancing_test and not binding.as_processor:
        message = "Legitimate interests need a balancing test."
        problems.append(Problem("missing_balancing_test", "balancing_test", message))
    days = retention_in_days(given)
    if days and days_at_origin and days > days_at_origin and not given.longer_retention_reason:
        message = f"It is kept for {period(days)}, and at its origin for only {period(days_at_origin)}."
        problems.append(Problem(OVER_ORIGIN, "retention_days", message))
    return problems


def unmet(binding: Binding) -> list[Problem]:
    """Besides `Binding.missing`, what an approval may not leave as it is."""
    given, limits = binding.obligations, binding.limits
    if limits is None:
        return []
    problems = [] if binding.as_processor else list(_condition_problems(given, limits))
    if isinstance(given.transfer, Transfer):
        for place in given.transfer.destinations:
            problems += transfer_problems(place, limits.adequacy or _BUILT_IN_ADEQUACY)
    if limits.max_retention_days is not None:
        problems += _ceiling_problems(given, limits.max_retention_days)
    return problems


def retention_in_days(given: Obligations) -> int | None:
    """The fixed period or limit, else the period that the criterion counts from its event."""
    return given.retention_days or (days_named_in(given.retention_criterion) if given.retention_criterion else None)


def transfer_problems(place: Destination, adequacy: Adequacy) -> Iterator[Problem]:
    country = place.country
    if country in EEA or country in adequacy.countries:
        return
    if place.mechanism is None:
        yield Problem("missing_transfer_mechanism", "transfer", f"The transfer to {country} has no mechanism.")
    elif place.mechanism in ("adequacy", "data_privacy_framework") and country not in adequacy.countries_if_certified:
        message = f"{country} is not on the adequacy list (of {ADEQUACY_AS_OF:%B %Y}, with the policy's changes)."
        yield Problem("country_not_adequate", "transfer", message)


def _condition_problems(given: Obligations, limits: Limits) -> Iterator[Problem]:
    if 9 in limits.articles and not given.article_9_condition:
        message = "Article 9 data needs a condition as well as a legal basis."
        yield Problem("missing_article_9_condition", "article_9_condition", message)
    if 10 in limits.articles and not given.authorising_law:
        message = "Article 10 data needs a law that authorises its use."
        yield Problem("missing_authorising_law", "authorising_law", message)


def _ceiling_problems(given: Obligations, ceiling: int) -> Iterator[Problem]:
    days = retention_in_days(given)
    if days is not None and days > ceiling:
        message = f"It is kept for {period(days)}, and the category's ceiling is {period(ceiling)}."
        yield Problem("retention_over_ceiling", "retention_days", message)
    elif days is None and given.retention_criterion:
        message = f"Its retention names no period, and the category's ceiling is {period(ceiling)}."
        yield Problem("retention_over_ceiling", "retention_days", message)
