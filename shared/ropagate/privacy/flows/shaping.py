"""Finds the categories that pick, group or order each relation's rows."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from ropagate.digest import digest
from ropagate.lineage.model import Condition, Lineage
from ropagate.lineage.sql.query.lists import PLAIN_MATCH
from ropagate.lineage.sql.values import markers_of, of_columns
from ropagate.privacy.flows.arrivals import gather
from ropagate.privacy.flows.lists import unfolded
from ropagate.privacy.flows.propagation import Propagation
from ropagate.privacy.flows.tracing import Tracing
from ropagate.privacy.model import MEMBERSHIP, Form, Origin, RowCondition


def row_conditions(tracing: Tracing, spread: Propagation) -> dict[str, tuple[RowCondition, ...]]:
    project, lineage = tracing.project, tracing.lineage
    below = _below_special_tables(tracing)
    found: dict[str, tuple[RowCondition, ...]] = {}
    for node, relation in lineage.relations.items():
        inlined = [
            replace(each, bypasses=each.bypasses + dict(relation.bypasses).get(parent, 0))
            for parent in relation.reads
            if project.nodes[parent].is_ephemeral
            for each in found.get(parent, ())
        ]
        own = [each for condition in relation.conditions for each in _with_its_lists(node, condition, spread)]
        if spread.person_keys.keys[node]:
            own += [RowCondition(origin, MEMBERSHIP, "") for origin in below.get(node, ())]
        own += [RowCondition(Origin(node, "", name), MEMBERSHIP, "") for name in tracing.links.shaped_by(node)]
        found[node] = tuple(dict.fromkeys(inlined + own))
    return found


def _with_its_lists(node: str, whole: Condition, spread: Propagation) -> list[RowCondition]:
    """A test in a list means what it would in a model of its own. It is written as the whole condition is."""
    found = list(_by_origin(node, whole, spread))
    if whole.own is None or not found:
        return found
    written = {each.origin: each.logic for each in found}
    parts = (each for condition in unfolded([whole]) for each in _without_lists(node, condition, spread))
    apart = [replace(each, logic=written[each.origin]) for each in parts if each.origin in written]
    explained = {each.origin for each in apart}
    return apart + [each for each in found if each.origin not in explained]


def _without_lists(node: str, condition: Condition, spread: Propagation) -> Iterator[RowCondition]:
    found = _by_origin(node, condition, spread)
    if condition.own is None:
        return found
    arrivals = gather(spread.through(of_columns(condition.own)), spread.lookups.of(node, markers_of(condition.own)))
    own = {origin for origin, _ in arrivals}
    return (each for each in found if each.origin in own)


def _by_origin(node: str, condition: Condition, spread: Propagation) -> Iterator[RowCondition]:
    arrivals = gather(spread.through(condition.inputs), spread.lookups.of(node, condition.markers))
    if not arrivals:
        return
    shape, routes = condition.plainly or (condition.shape, ())
    plain = spread.through(routes)
    # `a = b` is `b = a`.
    either_way = {step for route in condition.inputs for step in route.logic} if shape == PLAIN_MATCH else set()
    for place, arrival in arrivals.items():
        # Keeping the plans with over ten e-mail addresses says nothing about any person.
        if arrival.form is not Form.AGGREGATED:
            yield RowCondition(
                place[0],
                condition.clause,
                _logic_of(condition.shape, arrival.logic),
                condition.is_incremental,
                condition.bypasses,
                condition.senses,
                _logic_of(shape, plain.get(place, arrival).whole_logic - either_way),
            )


@lru_cache(maxsize=256)
def _logic_of(shape: int, steps: frozenset[int]) -> str:
    return digest([shape, sorted(step for step in steps if step >= 0)])[:16]


def _below_special_tables(tracing: Tracing) -> dict[str, list[Origin]]:
    special, below = tracing.keys.special, dict[str, list[Origin]]()
    for node, relation in tracing.lineage.relations.items() if special else ():
        flags = {Origin(read, "", name) for read in relation.reads if read != node for name in special.get(read, ())}
        below[node] = sorted(flags.union(*[below.get(read, ()) for read in relation.reads]))
    return below


def shaped_by(lineage: Lineage, conditions: dict[str, tuple[RowCondition, ...]]) -> dict[str, set[str]]:
    shaped = {node: {condition.category for condition in own} for node, own in conditions.items()}
    grew = True
    while grew:
        grew = False
        for node, relation in lineage.relations.items():
            size = len(shaped[node])
            shaped[node].update(*(shaped[parent] for parent in relation.reads if parent != node))
            grew |= len(shaped[node]) > size
    return shaped
