"""The breaches of rules that a build already has, with the transfers that reviewers have supplied."""

from collections import defaultdict
from collections.abc import Iterator

from ropagate.privacy.groups import Bindings, Group
from ropagate.privacy.model import Flow, Table
from ropagate.privacy.policy.rule import Rule
from ropagate.privacy.rules import Breach, forbidden_countries, forbidden_data, forbidden_recipients, is_met
from ropagate.review.flow_status import FlowStatuses


def existing_breaches(statuses: FlowStatuses) -> Iterator[Breach]:
    """One flow stands for each group of alike ones."""
    groups: dict[str, list[Group]] = defaultdict(list)
    for alike in statuses.groups:
        groups[alike.group.table.unique_id].append(alike.group)
    for table in statuses.analysis.tables.values():
        for name in table.rules:
            rule = statuses.analysis.policy.rules[name]
            for flow, bindings in _concerned(statuses, table, groups[table.unique_id], rule):
                for binding in bindings:
                    recipients = forbidden_recipients(rule, binding)
                    countries = forbidden_countries(rule.transfer, binding.obligations.transfer)
                    if is_met(rule, recipients, countries):
                        yield Breach(name, flow, binding.activity, recipients, countries)


def _concerned(
    statuses: FlowStatuses, table: Table, groups: list[Group], rule: Rule
) -> Iterator[tuple[Flow, Bindings]]:
    flows = forbidden_data(table, rule, statuses.analysis.categories)
    in_columns = {flow for flow in flows if flow.column}
    for group in groups if in_columns else ():
        if first := next((flow for flow in group.flows if flow in in_columns), None):
            yield first, group.bindings
    yield from ((flow, statuses.entry(flow).bindings) for flow in flows if not flow.column)
