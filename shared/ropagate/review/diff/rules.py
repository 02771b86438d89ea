"""Breaches of a rule that the base did not have, and rules that are removed or narrowed."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ropagate.artifacts.model import Project
from ropagate.graph import reach, reversed_edges
from ropagate.privacy.categories import categories_of
from ropagate.privacy.flows.tracing import Tracing
from ropagate.privacy.model import Analysis, Form, Table
from ropagate.privacy.obligations import plain
from ropagate.privacy.policy.model import Policy
from ropagate.privacy.policy.rule import Rule
from ropagate.privacy.policy.selectors import select_rules
from ropagate.privacy.rules import (
    Breach,
    breaches_downstream,
    breaches_in,
    forbidden_data,
    forbidden_recipients,
    remedy,
)
from ropagate.privacy.spelling import quoted
from ropagate.review.align.pair import Pair
from ropagate.review.align.renames import Renames
from ropagate.review.changes import Action, Barred, Change, ChangeKind
from ropagate.review.wording import FORMS, data_named, origin_named
from ropagate.text import listing


class Judging(NamedTuple):
    """One rule, as its own policy means it."""

    name: str
    rule: Rule
    policy: Policy
    # What it selects in the base, under the head's names, and in the head.
    before: set[str]
    after: set[str]
    # For another project's rule: the tables by which its data comes in.
    origins: frozenset[str] | None = None
    # It is of a project that reads this one.
    is_downstream: bool = False

    def breaches(self, analysis: Analysis, table: Table) -> Iterator[Breach]:
        if self.is_downstream:
            return breaches_downstream(analysis, table, self.name, self.rule)
        parties = (party for activity in self.policy.activities.values() for party in activity.recipients)
        outsiders = {plain(party.name) for party in parties if party.outside}
        found = breaches_in(analysis, table, self.name, self.rule, categories_of(self.policy), outsiders)
        if self.origins is None:
            return found
        return (each for each in found if not each.flow.column or each.flow.origin.node in self.origins)


def other_projects_rules(base: Tracing, head: Tracing, renames: Renames) -> Iterator[Judging]:
    """A project's rules go with its data, and hold against what is sent to it."""
    read = set(head.links.downstream)
    below = {
        name: rule for taken in head.links.downstream.values() for each in taken for name, rule in each.rules.items()
    }
    for name, rule in below.items():
        if rule not in head.rules.policy.rules.values():
            yield Judging(name, rule, Policy(), read, read, is_downstream=True)
    entries: dict[tuple[str, Rule], set[str]] = {}
    for uid, tables in (*base.links.upstream.items(), *head.links.upstream.items()):
        for named in (each for _, table in tables for each in table.rules.items()):
            entries.setdefault(named, set()).add(uid)
    for (name, rule), origins in entries.items():
        if rule not in head.rules.policy.rules.values():
            before, after = set(map(renames.node, _below(base, origins))), _below(head, origins)
            yield Judging(name, rule, Policy(), before, after, frozenset(origins))


def _below(tracing: Tracing, tables: set[str]) -> set[str]:
    return reach(tables, reversed_edges({uid: each.reads for uid, each in tracing.lineage.relations.items()}))


def rules_in_force(policies: Iterable[Policy], base: Project, head: Project, renames: Renames) -> list[Judging]:
    found: list[Judging] = []
    for policy in policies:
        if not any(each.policy == policy for each in found):
            before, after = select_rules(base, policy.rules), select_rules(head, policy.rules)
            found += [
                Judging(name, rule, policy, set(map(renames.node, before[name])), after[name])
                for name, rule in policy.rules.items()
            ]
    return found


def rule_changes(pair: Pair, rules: Sequence[Judging]) -> Iterator[Change]:
    for judging in rules:
        for earlier, table in pair.tables():
            if table.unique_id not in judging.after or table.is_external:
                continue
            was_selected = earlier and table.unique_id in judging.before
            known = _exposure(judging.breaches(pair.before, earlier)) if earlier and was_selected else {}
            new: dict[str, list[Breach]] = {}
            for breach in judging.breaches(pair.after, table):
                is_picked = not breach.flow.column and breach.flow.category in _newly_picking(pair, table)
                if is_picked or not _is_known(breach, pair.former_key(breach.flow), known):
                    new.setdefault(breach.flow.category, []).append(breach)
            yield from (_broken(pair, table, judging, breaches) for breaches in new.values())


def _newly_picking(pair: Pair, table: Table) -> set[str]:
    """An outer join to patients shapes a table too, but only an inner one makes it a list of patients."""
    was, now = (
        {test.origin.category for test in tests.picking(table.unique_id)} for tests in (pair.earlier_tests, pair.tests)
    )
    return now - was


def _exposure(breaches: Iterable[Breach]) -> dict[tuple[str, str], Form]:
    """The form in which each flow went to each recipient and country. A column implies its category too."""
    return {
        (key, place): breach.flow.form
        for breach in breaches
        for key in (breach.flow.key, breach.flow.category)
        for place in _places(breach)
    }


def _places(breach: Breach) -> list[str]:
    return ["", *map(plain, breach.recipients), *breach.countries]


def _is_known(breach: Breach, key: str, known: dict[tuple[str, str], Form]) -> bool:
    if not breach.flow.column:
        return all((breach.flow.category, place) in known for place in _places(breach))
    return all(
        (key, place) in known and not breach.flow.form.is_wider_than(known[key, place]) for place in _places(breach)
    )


def _broken(pair: Pair, table: Table, judging: Judging, breaches: list[Breach]) -> Change:
    first, rule = breaches[0], judging.rule
    flows = list(dict.fromkeys(each.flow for each in breaches if each.flow.column))
    data = data_named(pair.after, [first.flow.category])
    if flows:
        source = f" from {origin_named(pair.after, flows[0].origin)}" if flows[0].via else ""
        what = f"holds {data}{source} in {listing((flow.column for flow in flows), 3)}, {FORMS[flows[0].form]}"
    else:
        what = f"gives away {data} by which rows it has"
    places = listing(name for each in breaches for name in (*each.recipients, *each.countries))
    reason = f" ({rule.reason.rstrip('.')})" if rule.reason else ""
    return pair.change(
        ChangeKind.RULE_BROKEN,
        Action.FORBID,
        [judging.name, first.flow.category, sorted(flow.key for flow in flows)],
        f"{table.name} {what}{', and goes to ' * bool(places)}{places}. "
        f"The rule {quoted(judging.name)}{reason} forbids that. {remedy(rule, first)}",
        table,
        column=first.flow.column,
        flows=flows,
        categories=[first.flow.category],
        bindings=pair.bindings(table, flows, [first.flow.category]),
    )


def with_barred_transfers(change: Change, pair: Pair, rules: Sequence[Judging]) -> Change:
    """A reviewer can supply a transfer with the approval, and must not break a rule by that."""
    table = pair.after.tables.get(change.node)
    barred = [
        Barred(each.name, each.rule.transfer)
        for each in rules
        if table and each.rule.transfer and change.node in each.after
        if any(flow.category in change.categories for flow in forbidden_data(table, each.rule, pair.after.categories))
        if not each.rule.recipients or any(forbidden_recipients(each.rule, binding) for binding in change.bindings)
    ]
    return replace(change, barred=tuple(dict.fromkeys(barred))) if barred else change


def rule_loosenings(pair: Pair) -> Iterator[Change]:
    before, after = pair.before.policy, pair.after.policy
    found: list[tuple[object, str]] = []
    for name, rule in sorted(before.rules.items()):
        if not any(_includes(other, rule) for other in after.rules.values()):
            later = after.rules.get(name)
            meaning = ["rule", name, later and later.model_dump(mode="json", exclude={"reason"})]
            found.append((meaning, f"The rule {quoted(name)} would {'forbid less' if later else 'be removed'}."))
    for pattern in sorted(
        {*after.keys.not_person} - {*before.keys.not_person} | {*before.keys.person} - {*after.keys.person}
    ):
        found.append(
            (["key", pattern], f"Columns that match {quoted(pattern)} would no longer count as a person's key.")
        )
    for party in sorted(
        _parties(before, outside=True) & _parties(after, outside=False) - _parties(before, outside=False)
    ):
        found.append((["inside", party], f"The recipient {quoted(party)} would count as inside the organisation."))
    # Asked even where no table is linked yet, or the next pull request could read one unseen.
    was, now = before.upstream, after.upstream
    if (
        {*now.exclude} - {*was.exclude}
        or (now.projects and (not was.projects or {*was.projects} - {*now.projects}))
        or was.names.items() - now.names.items()
    ):
        found.append((["upstream", now.model_dump(mode="json")], "Marks of another project would no longer count."))
    return (pair.change(ChangeKind.POLICY_LOOSENED, Action.REVIEW, meaning, summary) for meaning, summary in found)


def _parties(policy: Policy, *, outside: bool) -> set[str]:
    return {party.name for each in policy.activities.values() for party in each.recipients if party.outside == outside}


def _includes(wide: Rule, narrow: Rule) -> bool:
    def includes(name: str, everything: str = "") -> bool:
        own, other = set(getattr(wide, name)), set(getattr(narrow, name))
        return not own or everything in own or (bool(other) and other <= own)

    return (
        all((includes("categories"), includes("forms"), includes("transfer"), includes("select", "*")))
        and (includes("recipients") or ("any" in wide.recipients and bool(narrow.recipients)))
        and set(wide.exclude) <= set(narrow.exclude)
    )
