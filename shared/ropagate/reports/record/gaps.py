"""What a record should say and does not."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ropagate.privacy.model import Analysis, Table
from ropagate.privacy.obligations import Binding, Limits
from ropagate.privacy.policy.model import Activity, Policy
from ropagate.privacy.problems import binding_problems
from ropagate.privacy.rules import Breach, remedy
from ropagate.privacy.screening import Screening
from ropagate.privacy.spelling import quoted
from ropagate.reports.inventory import is_left_behind
from ropagate.reports.record.model import Gap, Use
from ropagate.reports.retention.model import RetentionCheck
from ropagate.review.flow_status import FlowStatuses
from ropagate.text import listing


def record_gaps(policy: Policy) -> tuple[Gap, ...]:
    controller = policy.controller
    if controller is None:
        return (Gap("controller", "The controller's name and contact details are not recorded."),)
    if not controller.can_be_reached:
        return (Gap("controller", "The controller's contact details are not recorded."),)
    return ()


def upstream_gaps(analysis: Analysis) -> list[Gap]:
    """No build of this project need have caused these, so no verdict need show them."""
    return [Gap("upstream", each.message) for each in analysis.findings if each.code == "ambiguous_upstream"]


def binding_gaps(binding: Binding, categories: tuple[str, ...] = (), days_at_origin: int | None = None) -> list[Gap]:
    """The open items' own problems, so that the two lists cannot disagree."""
    return [Gap(problem.field, problem.message, categories) for problem in binding_problems(binding, days_at_origin)]


def activity_gaps(
    policy: Policy, activity: Activity | None, uses: Sequence[Use], screening: Screening
) -> tuple[Gap, ...]:
    gaps = _merged(gap for use in uses for gap in use.gaps)
    if activity is None:
        return (Gap("activity", "No activity accounts for this data, so its data subjects are not recorded."), *gaps)
    if not uses:
        limits = Limits(adequacy=policy.adequacy)
        gaps += binding_gaps(Binding(None, activity, limits=limits, as_processor=bool(activity.on_behalf_of)))
    if not activity.data_subjects and not activity.on_behalf_of:
        gaps.append(Gap("data_subjects", "The data subjects are missing: whose data is this?"))
    if not (activity.security_measures or policy.security_measures):
        gaps.append(Gap("security_measures", "The security measures are missing."))
    return (*gaps, *_assessment_gaps(activity, uses, screening), *_detail_gaps(activity))


def linked_gaps(statuses: FlowStatuses, activity: str | None) -> list[Gap]:
    bound = statuses.linked_by_activity[activity]
    gaps = _merged(gap for alike, binding in bound for gap in binding_gaps(binding, (alike.group.category,)))
    return [replace(gap, message=f"For its linked tables: {gap.message[0].lower()}{gap.message[1:]}") for gap in gaps]


def storage_gaps(tables: Iterable[Table], checks: Iterable[RetentionCheck]) -> Iterator[Gap]:
    """Data that may be kept for longer than the record says."""
    yield from (Gap("retention_from", check.problem) for check in checks if check.is_open)
    for table in filter(is_left_behind, tables):
        yield Gap("left_behind", f"The project no longer manages {table.relation}. It is not known to be dropped.")


def _assessment_gaps(activity: Activity, uses: Sequence[Use], screening: Screening) -> Iterator[Gap]:
    """The controller makes the assessment, so the screening holds nothing against a processor."""
    is_called_for = screening.calls_for_assessment and not activity.on_behalf_of
    if activity.impact_assessment or not (is_called_for or activity.impact_assessment_required):
        return
    if activity.impact_assessment_required:
        yield Gap("impact_assessment", "An impact assessment is required, and it is not said where it is kept.")
    elif [criterion.code for criterion in screening.criteria] == ["special_data"]:
        special = tuple(dict.fromkeys(use.category.id for use in uses if use.category.article))
        message = "It is not said whether an impact assessment was made or needed for Article 9 or 10 data."
        yield Gap("impact_assessment", message, special)
    else:
        message = "The screening calls for an impact assessment. Say where it is kept, or why none is needed."
        yield Gap("impact_assessment", message)


def _detail_gaps(activity: Activity) -> Iterator[Gap]:
    for party in activity.recipients:
        if party.processor and not party.contract:
            yield Gap("recipients", f"The contract with the processor {party.name} is not recorded (Article 28).")
    if activity.on_behalf_of and not activity.processing:
        yield Gap("processing", "The categories of processing carried out for the controller are missing.")
    for controller in activity.on_behalf_of:
        if not controller.can_be_reached:
            yield Gap("on_behalf_of", f"The contact details of the controller {controller.name} are not recorded.")
    if activity.retention_policy_followed is False and not activity.retention_policy_exception:
        yield Gap("retention_policy_exception", "The retention policy is not followed, and no reason is given.")


def rule_gaps(analysis: Analysis, breaches: Iterable[Breach]) -> dict[str | None, list[Gap]]:
    """For each activity, one for each rule that it breaks."""
    found: dict[tuple[str, str | None], list[Breach]] = defaultdict(list)
    for breach in sorted(breaches, key=lambda each: (each.rule, each.flow.node, each.flow.key)):
        found[breach.rule, breach.activity].append(breach)
    gaps: dict[str | None, list[Gap]] = defaultdict(list)
    for (name, activity), alike in found.items():
        rule = analysis.policy.rules[name]
        data = listing(analysis.categories[each.flow.category].label for each in alike)
        tables = listing(analysis.tables[each.flow.node].name for each in alike)
        to = listing(sorted({place for each in alike for place in (*each.recipients, *each.countries)}))
        message = f"The rule {quoted(name)}{f' ({rule.reason})' if rule.reason else ''} is broken by {data} in {tables}"
        gaps[activity].append(Gap("rules", f"{message}{f', going to {to}' if to else ''}. {remedy(rule, alike[0])}"))
    return gaps


def _merged(gaps: Iterable[Gap]) -> list[Gap]:
    """The same gap in several categories is one thing to ask about."""
    categories: dict[Gap, list[str]] = {}
    for gap in gaps:
        categories.setdefault(replace(gap, categories=()), []).extend(gap.categories)
    return [replace(gap, categories=tuple(dict.fromkeys(ids))) for gap, ids in categories.items()]
