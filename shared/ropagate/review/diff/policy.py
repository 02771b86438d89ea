"""The ways in which a policy can be loosened without any flow's marks, obligations or recipients changing."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from ropagate.privacy.categories import categories_of, unknown_category
from ropagate.privacy.category_names import UNSPECIFIED
from ropagate.privacy.marks.meta_values import Said, Vocabulary
from ropagate.privacy.obligations import plain
from ropagate.privacy.policy.globs import is_glob
from ropagate.privacy.policy.model import Policy
from ropagate.privacy.spelling import quoted


@dataclass(frozen=True, slots=True)
class Loosening:
    # What was loosened, and to what. It is part of a fingerprint.
    key: tuple[str | int | None, ...]
    summary: str


def loosenings(before: Policy, after: Policy) -> list[Loosening]:
    kinds = (_of_gate, _of_categories, _of_ceilings, _of_adequacy, _of_patterns, _of_security, _of_reviews)
    return [loosening for find in kinds for loosening in find(before, after)]


def _of_gate(before: Policy, after: Policy) -> Iterator[Loosening]:
    if (before.gate.mode, after.gate.mode) == ("block", "warn"):
        yield Loosening(("gate_mode", "warn"), "The gate would only warn, and no longer block.")
    if (days := after.gate.decision_days) > before.gate.decision_days:
        summary = f"Decision files would count for {days} days instead of {before.gate.decision_days}."
        yield Loosening(("decision_days", days), summary)


def _of_security(before: Policy, after: Policy) -> Iterator[Loosening]:
    """A measure that moves into every activity still holds for all of them."""
    own = [set(map(plain, activity.security_measures)) for activity in after.activities.values()]
    kept = set(map(plain, after.security_measures)) | (set.intersection(*own) if own else set())
    for measure in before.security_measures:
        if plain(measure) not in kept:
            summary = f"The security measure {quoted(measure)} would no longer apply to every activity."
            yield Loosening(("security", plain(measure)), summary)


def _of_reviews(before: Policy, after: Policy) -> Iterator[Loosening]:
    if (days := after.review_every) > before.review_every:
        summary = f"Activities would be reviewed every {days} days instead of {before.review_every}."
        yield Loosening(("review_every", days), summary)
    for name, activity in sorted(after.activities.items()):
        old = min(map(before.review_days, before.activities.keys() & {name, *activity.formerly} or {name}))
        if (days := after.review_days(name)) > old and (activity.review_every or old != before.review_every):
            summary = f"The activity {quoted(name)} would be reviewed every {days} days instead of {old}."
            yield Loosening(("review_every", name, days), summary)


def _of_categories(before: Policy, after: Policy) -> Iterator[Loosening]:
    old_categories, new_categories = categories_of(before), categories_of(after)
    for name, old in sorted(old_categories.items()):
        new = new_categories.get(name) or unknown_category(name)
        if old.article and new.article != old.article:
            summary = f"The category {quoted(name)} would no longer fall under Article {old.article}."
            yield Loosening(("article", name, new.article), summary)
        if old.identifier and not new.identifier:
            yield Loosening(("identifier", name), f"The category {quoted(name)} would no longer be an identifier.")


def _of_ceilings(before: Policy, after: Policy) -> Iterator[Loosening]:
    for name, settings in sorted(before.categories.items()):
        old = settings.max_retention_days
        new = after.categories[name].max_retention_days if name in after.categories else None
        if old is not None and (new is None or new > old):
            change = "would be removed" if new is None else f"would rise to {new} days"
            yield Loosening(("ceiling", name, new), f"The retention ceiling of {old} days for {quoted(name)} {change}.")


def _of_adequacy(before: Policy, after: Policy) -> Iterator[Loosening]:
    old, new = before.adequacy, after.adequacy
    for country in sorted((new.countries - old.countries) | (new.countries_if_certified - old.countries_if_certified)):
        yield Loosening(("adequate", country), f"{country} would count as a country with an adequacy decision.")


def _of_patterns(before: Policy, after: Policy) -> Iterator[Loosening]:
    """A pattern that names one column shows in that column's marks. A wider one also covers columns yet to come."""
    old, new = _wide_patterns(before), _wide_patterns(after)
    for pattern, said in sorted(old.items()):
        kept = new[pattern].categories if pattern in new else set()
        for category in sorted(said.categories - kept - ({UNSPECIFIED} if kept else set())):
            summary = f"New columns that match {quoted(pattern)} would no longer be marked as {quoted(category)}."
            yield Loosening(("pattern", pattern, category), summary)
    for pattern, said in sorted(new.items()):
        if said.denied and not (pattern in old and old[pattern].denied):
            summary = f"Every column that matches {quoted(pattern)} would count as not personal."
            yield Loosening(("not_personal", pattern), summary)


def _wide_patterns(policy: Policy) -> dict[str, Said]:
    vocabulary = Vocabulary(policy)
    patterns: dict[str, Said] = defaultdict(Said)
    for pattern, words in policy.marks.columns.items():
        for word in words or (UNSPECIFIED,):
            vocabulary.read_category(word, patterns[pattern.lower()])
    for pattern in policy.marks.not_personal:
        patterns[pattern.lower()].denied = True
    return {pattern: said for pattern, said in patterns.items() if is_glob(pattern) or "." not in pattern}
