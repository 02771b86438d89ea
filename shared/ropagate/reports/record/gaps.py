"""What a record should say and does not."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ropagate.privacy.category_names import UNSPECIFIED
from ropagate.privacy.model import Analysis
from ropagate.privacy.obligations import Binding
from ropagate.privacy.policy.model import Activity, Policy
from ropagate.privacy.problems import binding_problems
from ropagate.reports.inventory import Holding
from ropagate.reports.record.model import Gap, Use
from ropagate.review.flow_status import FlowStatus


def record_gaps(policy: Policy) -> tuple[Gap, ...]:
    controller = policy.controller
    if controller is None:
        return (Gap("controller", "The controller's name and contact details are not recorded."),)
    if not (controller.email or controller.address or controller.phone):
        return (Gap("controller", "The controller's contact details are not recorded."),)
    return ()


def binding_gaps(analysis: Analysis, category: str, binding: Binding) -> Iterator[Gap]:
    for problem in binding_problems(binding):
        yield Gap(problem.field, problem.message, (category,))


def proposal_gaps(category: str, bound: Iterable[tuple[Holding, Binding]]) -> Iterator[Gap]:
    if any(binding.basis_is_proposal and holding.status is not FlowStatus.APPROVED for holding, binding in bound):
        message = "The legal basis is the one on which the data was collected. Nobody has confirmed it for this use."
        yield Gap("legal_basis", message, (category,))


def activity_gaps(analysis: Analysis, activity: Activity | None, uses: Sequence[Use]) -> tuple[Gap, ...]:
    gaps = _merged(gap for use in uses for gap in use.gaps)
    if activity is None:
        return (Gap("activity", "No activity accounts for this data, so its data subjects are not recorded."), *gaps)
    if not uses:
        gaps += [replace(gap, categories=()) for gap in binding_gaps(analysis, UNSPECIFIED, Binding(None, activity))]
    if not activity.data_subjects:
        gaps.append(Gap("data_subjects", "The data subjects are missing: whose data is this?"))
    if not (activity.security_measures or analysis.policy.security_measures):
        gaps.append(Gap("security_measures", "The security measures are missing."))
    special = tuple(dict.fromkeys(use.category.id for use in uses if use.category.article))
    if special and not activity.impact_assessment:
        message = "It is not said whether an impact assessment was made or needed for Article 9 or 10 data."
        gaps.append(Gap("impact_assessment", message, special))
    return tuple(gaps)


def _merged(gaps: Iterable[Gap]) -> list[Gap]:
    """The same gap in several categories is one thing to ask about."""
    categories: dict[Gap, list[str]] = {}
    for gap in gaps:
        categories.setdefault(replace(gap, categories=()), []).extend(gap.categories)
    return [replace(gap, categories=tuple(dict.fromkeys(ids))) for gap, ids in categories.items()]
