"""A rule that a default branch drops without approval still judges pull requests, in other projects too."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from ropagate.privacy.policy.rule import Rule
from ropagate.privacy.projects.model import Published
from ropagate.review.stored import load_published
from ropagate.service.errors import Expired
from ropagate.service.links.neighbours import Neighbours
from ropagate.service.ports import Service
from ropagate.service.queries.projects import all_projects
from ropagate.service.store.archive import fetch


def with_lost(newest: Mapping[str, Rule], reviewed: Mapping[str, Rule]) -> dict[str, Rule]:
    lost = {name: rule for name, rule in reviewed.items() if newest.get(name) != rule}
    return {**newest, **{f"{name} (as last reviewed)" if name in newest else name: rule for name, rule in lost.items()}}


def with_reviewed_rules(service: Service, neighbours: Neighbours) -> tuple[Published, ...]:
    above = {*neighbours.reads, *neighbours.outline.policy_from}
    summaries = {each.project: each for each in neighbours.summaries}
    for item in all_projects(service) if above else ():
        baseline, name = item.baseline, item.project
        if name in above & summaries.keys() and baseline and baseline.offered and item.is_held:
            with suppress(Expired):
                reviewed = load_published(fetch(service.bucket, baseline.offered))
                summaries[name] = _stricter(summaries[name], reviewed, name in neighbours.outline.policy_from)
    return tuple(summaries.values())


def _stricter(newest: Published, reviewed: Published, is_shared: bool) -> Published:
    earlier = {table.unique_id: table.rules for table in reviewed.tables}
    tables = (replace(each, rules=with_lost(each.rules, earlier.get(each.unique_id, {}))) for each in newest.tables)
    return replace(newest, tables=tuple(tables), rules=with_lost(newest.rules, reviewed.rules if is_shared else {}))
