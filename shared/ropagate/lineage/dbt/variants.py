"""A model can compile in several ways. Its lineage is that of all of them, as if they were branches of a union."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import lru_cache

from msgspec import structs

from ropagate.graph import reach
from ropagate.lineage.dbt.columns import with_inputs
from ropagate.lineage.dbt.raw_code import without_comments
from ropagate.lineage.dbt.variant_labels import joint_label, with_joint_unions
from ropagate.lineage.model import MARKER, UNLISTED, Column, Condition, Input, Relation, Sieve, Transform
from ropagate.lineage.sql.values import merge, shape_of

_TOKEN = re.compile(r"\w+|[(),]")


def merged(first: Relation, others: Sequence[Relation], node: str) -> Relation:
    first, *others = with_joint_unions([first, *others], node)
    variants, parts, sieves = [first], list(first.parts), list(first.sieves)
    for other in others:
        variants.append(_renumbered(_with_sieves_among(sieves, other), len(parts)))
        parts += variants[-1].parts
    columns: dict[str, list[Column]] = {}
    for column in (column for variant in variants for column in variant.columns):
        columns.setdefault(column.name.lower(), []).append(column)
    own = {column.name.lower() for column in first.columns}
    reads = sorted({read for variant in variants for read in variant.reads})
    bypasses = {
        read: max(dict(variant.bypasses).get(read, int(read not in variant.reads)) for variant in variants)
        for read in reads
    }
    return Relation(
        tuple(_column(alike, is_own=name in own) for name, alike in columns.items()),
        _conditions(variants),
        tuple(reads),
        first.undeclared,
        tuple(dict.fromkeys(spot for variant in variants for spot in variant.blind_spots)),
        tuple((read, number) for read, number in bypasses.items() if number),
        tuple(parts),
        tuple(sorted({column for variant in variants for column in variant.pinned})),
        senses=_senses(variants),
        sieves=tuple(sieves),
        cuts=tuple(cut for cut in first.cuts if all(cut in variant.cuts for variant in others)),
        matches=tuple(dict.fromkeys(match for variant in variants for match in variant.matches)),
    )


def _column(alike: Sequence[Column], *, is_own: bool) -> Column:
    first = alike[0]
    return structs.replace(
        first,
        inputs=merge([route for column in alike for route in column.inputs]),
        expression=next((column.expression for column in alike if column.expression), ""),
        is_loose=first.is_loose or not is_own,
        looks_into=tuple(sorted({node for column in alike for node in column.looks_into})),
        markers=merge([route for column in alike for route in column.markers]),
        label=joint_label(alike),
        is_constant=all(column.is_constant for column in alike),
    )


def _conditions(variants: Sequence[Relation]) -> tuple[Condition, ...]:
    """A variant that lacks a condition is a way around it."""
    found: dict[object, list[Condition]] = {}
    for variant in variants:
        own = {
            (each.clause, each.shape, each.senses, frozenset(route.meaning for route in each.inputs)): each
            for each in variant.conditions
        }
        for key, condition in own.items():
            found.setdefault(key, []).append(condition)
    return tuple(
        structs.replace(alike[0], bypasses=max(each.bypasses for each in alike) + (len(alike) < len(variants)))
        for alike in found.values()
    )


def _senses(variants: Sequence[Relation]) -> tuple[tuple[str, int], ...]:
    having = Counter(each for variant in variants for each in variant.senses)
    return tuple(
        (node, sense if count == len(variants) else shape_of("on some runs", sense))
        for (node, sense), count in sorted(having.items())
    )


def _with_sieves_among(sieves: list[Sieve], relation: Relation) -> Relation:
    """Adds those of its sieves that are new, and numbers them in its routes by their places there."""
    sieves += [each for each in dict.fromkeys(relation.sieves) if each not in sieves]
    places = [sieves.index(each) for each in relation.sieves]

    def moved(route: Input) -> Input:
        return structs.replace(route, sieves=tuple(places[each] for each in route.sieves)) if route.sieves else route

    columns = (structs.replace(each, inputs=tuple(map(moved, each.inputs))) for each in relation.columns)
    return replace(relation, columns=tuple(columns)) if places else relation


def _renumbered(relation: Relation, offset: int) -> Relation:
    def moved(routes: tuple[Input, ...]) -> tuple[Input, ...]:
        return tuple(
            structs.replace(route, node=f"{MARKER}{int(route.node[1:]) + offset}")
            if route.node[0] == MARKER and route.node[1:]
            else route
            for route in routes
        )

    def of_condition(each: Condition) -> Condition:
        return structs.replace(each, markers=moved(each.markers), within=tuple(map(of_condition, each.within)))

    parts = (
        structs.replace(
            part,
            keys=moved(part.keys),
            equals=tuple((name, moved(each)) for name, each in part.equals),
            tests=moved(part.tests),
            hints=moved(part.hints),
        )
        for part in relation.parts
    )
    return replace(
        relation,
        columns=tuple(structs.replace(each, markers=moved(each.markers)) for each in relation.columns),
        conditions=tuple(map(of_condition, relation.conditions)),
        parts=tuple(parts),
    )


def columns_behind(names: Collection[str], sql: str) -> tuple[str, ...] | None:
    """The names, and those that the model's aliases among them are made from. None if they may be any."""
    if UNLISTED in names:
        return None
    return tuple(sorted(reach(names, _aliases(sql))))


@lru_cache(maxsize=4)
def _aliases(sql: str) -> dict[str, set[str]]:
    """The last word of each item of a list, to the item's other words."""
    made_from: dict[str, set[str]] = {}
    items: list[list[str]] = [[]]
    for token in _TOKEN.findall(without_comments(sql).lower()):
        if token == "(":
            items.append([])
        elif token == ")" and len(items) > 1:
            inner = items.pop()
            # A subquery's words belong to the item around it, and a CTE's to no item.
            items[-1] += inner if items[-1][-1:] != ["as"] else ()
        elif token in (",", "from", "select"):
            *words, alias = items[-1] or [""]
            made_from.setdefault(alias, set()).update(words)
            if len(items) > 1 and items[-2][-1:] != ["as"]:
                items[-2] += items[-1]
            items[-1] = []
        else:
            items[-1].append(token)
    return made_from


def doubted(relation: Relation, names: Collection[str] | None) -> Relation:
    """Code that is not seen may leave out the hash or the mask that the compiled code has."""

    def doubts(column: Column) -> list[Input]:
        hidden = [route for route in column.inputs if route.transform is Transform.DIGESTED]
        return [
            structs.replace(route, transform=Transform.UNTRACED)
            for route in hidden
            if names is None or route.column.lower() in names
        ]

    return replace(
        relation,
        columns=tuple(with_inputs(each, more) if (more := doubts(each)) else each for each in relation.columns),
    )
