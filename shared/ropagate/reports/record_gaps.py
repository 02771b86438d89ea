"""What a record should say and does not."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ropagate.privacy.model import Analysis
from ropagate.privacy.obligations import REQUIRED, Binding
from ropagate.privacy.policy import Activity, Policy
from ropagate.reports.record_model import Gap, Use

_MISSING = {
    "legal_basis": "No legal basis is recorded.",
    "purpose": "No purpose is recorded.",
    "retention_days": "No time limit for erasure is recorded.",
    "transfer": "It is not recorded whether the data leaves the EEA.",
}


def record_gaps(policy: Policy) -> tuple[Gap, ...]:
    controller = policy.controller
    if controller is None:
        return (Gap("controller", "The controller's name and contact details are not recorded."),)
    if not (controller.email or controller.address or controller.phone):
        return (Gap("controller", "The controller's contact details are not recorded."),)
    return ()


def binding_gaps(analysis: Analysis, category: str, binding: Binding) -> Iterator[Gap]:
    for field in binding.missing:
        yield Gap(field, _MISSING[field], (category,))


def activity_gaps(policy: Policy, activity: Activity | None, uses: Sequence[Use]) -> tuple[Gap, ...]:
    gaps = _merged(gap for use in uses for gap in use.gaps)
    if activity is None:
        return (Gap("activity", "No activity accounts for this data, so whose it is is not recorded."), *gaps)
    if not uses:
        gaps += [Gap(field, _MISSING[field]) for field in REQUIRED if getattr(activity, field) is None]
    if not activity.data_subjects:
        gaps.append(Gap("data_subjects", "It is not recorded whose data this is."))
    if not (activity.security_measures or policy.security_measures):
        gaps.append(Gap("security_measures", "No security measures are recorded."))
    special = tuple(dict.fromkeys(use.category.id for use in uses if use.category.article))
    if special and not activity.impact_assessment:
        message = "It is not recorded whether this Article 9 or 10 data needs an impact assessment."
        gaps.append(Gap("impact_assessment", message, special))
    return tuple(gaps)


def _merged(gaps: Iterable[Gap]) -> list[Gap]:
    """The same gap in several categories is one thing to ask about."""
    categories: dict[Gap, list[str]] = {}
    for gap in gaps:
        categories.setdefault(replace(gap, categories=()), []).extend(gap.categories)
    return [replace(gap, categories=tuple(dict.fromkeys(ids))) for gap, ids in categories.items()]
