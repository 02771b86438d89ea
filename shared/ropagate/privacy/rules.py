"""Finds the uses that the policy's rules forbid."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from ropagate import labels
from ropagate.privacy.model import Analysis, Category, Flow, Form, Onward, Origin, Table
from ropagate.privacy.obligations import Binding, Recipient, bind, plain
from ropagate.privacy.policy.countries import EEA
from ropagate.privacy.policy.model import Obligations, Transfer
from ropagate.privacy.policy.rule import OUTSIDE_EEA, Rule
from ropagate.text import listing


class Breach(NamedTuple):
    rule: str
    # Without a column, the data is implied by the table's rows.
    flow: Flow
    activity: str | None
    # Those that the rule speaks of. Empty where it speaks of none.
    recipients: tuple[str, ...] = ()
    countries: tuple[str, ...] = ()


def breaches(analysis: Analysis) -> list[Breach]:
    """Of the analysis's own policy."""
    return [
        breach
        for table in analysis.tables.values()
        for name in table.rules
        for breach in breaches_in(analysis, table, name, analysis.policy.rules[name])
    ]


def breaches_in(
    analysis: Analysis,
    table: Table,
    name: str,
    rule: Rule,
    categories: Mapping[str, Category] | None = None,
    outsiders: Collection[str] = (),
) -> Iterator[Breach]:
    """The categories and `outsiders` are those of the policy that the rule is from, if that is another."""
    for flow in forbidden_data(table, rule, {**analysis.categories, **(categories or {})}):
        for each in _onward(table, flow, rule):
            reader = Binding(None, Obligations(), recipients=(Recipient(each.recipient, "party", each.outside),))
            recipients = forbidden_recipients(rule, reader, outsiders)
            countries = _among(rule.transfer, each.countries)
            if (recipients or countries) and is_met(rule, recipients, countries):
                yield Breach(name, flow, next(iter(table.activities), None), recipients, countries)
        for binding in bind(analysis, flow, is_local=True):
            recipients = forbidden_recipients(rule, binding, outsiders)
            countries = forbidden_countries(rule.transfer, binding.obligations.transfer)
            if is_met(rule, recipients, countries):
                yield Breach(name, flow, binding.activity, recipients, countries)


def breaches_downstream(analysis: Analysis, table: Table, name: str, rule: Rule) -> Iterator[Breach]:
    """Of a rule of a project that reads the table. That project has worked out which ways the rule bars."""
    for flow in forbidden_data(table, rule, analysis.categories):
        for each in _onward(table, flow, rule):
            if each.rule == name:
                yield Breach(name, flow, next(iter(table.activities), None), (each.recipient,), each.countries)


def _onward(table: Table, flow: Flow, rule: Rule) -> Iterator[Onward]:
    for each in table.onward:
        # Another project may hash the data before it sends it on.
        form = each.form if flow.form.is_wider_than(each.form) else flow.form
        if flow.category in each.categories and (form in rule.forms or not flow.column):
            yield each


def is_met(rule: Rule, recipients: Collection[str], countries: Collection[str]) -> bool:
    """Whether there are the forbidden recipients and countries that the rule asks for."""
    return bool((recipients or not rule.recipients) and (countries or not rule.transfer))


def forbidden_data(table: Table, rule: Rule, categories: Mapping[str, Category]) -> list[Flow]:
    if table.is_ephemeral:
        return []
    flows = [flow for flow in table.flows if flow.form in rule.forms and _is_meant(rule, categories[flow.category])]
    held = {flow.category for flow in flows}
    implied = [Flow(table.unique_id, "", Origin(table.unique_id, "", name), Form.DERIVED) for name in table.shaped_by]
    if (linked := table.linked_flow) and linked.form in rule.forms:
        implied.append(linked)
    return flows + [
        flow for flow in implied if flow.category not in held and _is_meant(rule, categories[flow.category])
    ]


def _is_meant(rule: Rule, category: Category) -> bool:
    names = {category.id, f"article_{category.article}", "identifier" * category.identifier}
    return not names.isdisjoint(rule.categories)


def forbidden_recipients(rule: Rule, binding: Binding, outsiders: Collection[str] = ()) -> tuple[str, ...]:
    meant = set(map(plain, rule.recipients))
    return tuple(
        each.name
        for each in binding.recipients
        if meant & {"any", plain(each.name)} or ("outside" in meant and (each.outside or plain(each.name) in outsiders))
    )


def forbidden_countries(places: Collection[str], transfer: object) -> tuple[str, ...]:
    countries = [each.country for each in transfer.destinations] if isinstance(transfer, Transfer) else []
    return _among(places, countries)


def _among(places: Collection[str], countries: Collection[str]) -> tuple[str, ...]:
    return tuple(each for each in countries if each in places or (OUTSIDE_EEA in places and each not in EEA))


def remedy(rule: Rule, breach: Breach) -> str:
    """What would satisfy the rule."""
    ways = ["leave that data out" if breach.flow.column else "stop picking the rows by that data"]
    allowed = [form for form in (Form.PSEUDONYMISED, Form.AGGREGATED) if form not in rule.forms]
    ways += [f"pass it on {labels.FORM_PHRASES[allowed[0]]}"] if allowed and breach.flow.column else []
    ways += [f"keep the table from {listing(breach.recipients, 3)}"] if breach.recipients else []
    ways += [f"keep it out of {listing(breach.countries, 3)}"] if breach.countries else []
    ways += [f"move the model out of {listing(rule.select, 3)}"] if rule.select != ("*",) else []
    return f"To satisfy it, {', '.join(ways[:-1])}{', or ' * (len(ways) > 1)}{ways[-1]}."
