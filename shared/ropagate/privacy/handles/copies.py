"""Which columns hold the very same values as others. A script matches on nothing less."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ropagate.lineage.model import UNLISTED, Column, ColumnRef, Condition, Input, Lineage, Relation, Transform
from ropagate.lineage.sql.expression.functions import Role, role_of
from ropagate.lineage.sql.values import shape_of

_EQUALITY = shape_of("eq this expression", 0, 0)
_KEEPING = frozenset({"cast", "trycast", "safecast", "coalesce", "ifnull", "nvl", "nullif"})
_TIDYING = _KEEPING | {"lower", "upper", "trim", "ltrim", "rtrim", "btrim"}
_AROUND_DIGEST = _TIDYING | {"concat", "concatws", "tohex", "hex", "encode", "tobase64", "toutf8", "convert"}
_TYPE_WITH_SIZE = re.compile(r"(?:\bas |::) ?\w+ ?\([\w, ]*\)", re.IGNORECASE)
_CALL = re.compile(r"(\w+) ?\(")
# All that may stand between the calls. Any other operator or keyword computes something.
_OPERANDS = re.compile(r"""(?:'…'|\|\||::|(?<=, )-|(?!\b(?:case|select|from)\b)[\w\s.,()"`])*""", re.IGNORECASE)


class Copy(NamedTuple):
    sources: tuple[ColumnRef, ...]
    # Trimmed, or in another letter case. That leaves an e-mail address the same, but not a key.
    is_tidied: bool = False


class Digest(NamedTuple):
    sources: tuple[ColumnRef, ...]
    logic: tuple[int, ...]


def ref_of(node: str, column: str) -> ColumnRef:
    return ColumnRef(node, column.lower())


def compared(condition: Condition) -> tuple[ColumnRef, ColumnRef] | None:
    """The two sides of a plain `a = b`. They are one column if a table is joined to itself on it."""
    routes = condition.inputs
    if condition.shape != _EQUALITY or len(routes) > 2 or any(each.field or each.groupings for each in routes):
        return None
    return ref_of(routes[0].node, routes[0].column), ref_of(routes[-1].node, routes[-1].column)


def equalities(relation: Relation) -> Iterator[tuple[ColumnRef, ColumnRef]]:
    for condition in relation.conditions:
        if condition.clause in ("join", "where") and (sides := compared(condition)):
            yield sides


class Copies:
    """Columns go by their names in lower case."""

    def __init__(self, lineage: Lineage) -> None:
        self.spelled: dict[str, dict[str, str]] = {}
        self.copies: dict[ColumnRef, Copy] = {}
        self.digests: dict[ColumnRef, Digest] = {}
        # Columns whose values are first seen here: in a source, out of a document, or from code that is not traced.
        self.firsts: dict[str, list[ColumnRef]] = defaultdict(list)
        self._roots: dict[ColumnRef, frozenset[ColumnRef]] = {}
        asked_for = _names_asked_for(lineage)
        for node, relation in lineage.relations.items():
            names = self.spelled[node] = {}
            for column in relation.columns:
                if column.name != UNLISTED:
                    names[column.name.lower()] = column.name
                    self._read(ref_of(node, column.name), column, is_stored=not relation.reads)
            if any(column.name == UNLISTED for column in relation.columns):
                self._add_unlisted(node, _star_parent(node, relation.columns), asked_for[node], not relation.reads)

    def roots(self, column: ColumnRef) -> frozenset[ColumnRef]:
        return self._roots.get(column) or frozenset((column,))

    def root(self, column: ColumnRef) -> ColumnRef | None:
        roots = self.roots(column)
        return next(iter(roots)) if len(roots) == 1 else None

    def _read(self, ref: ColumnRef, column: Column, is_stored: bool) -> None:
        routes = [route for route in column.inputs if route.node != ref.node]
        if column.depth or column.fields or any(route.groupings or route.into for route in routes):
            return
        if not routes:
            if is_stored:
                self.firsts[ref.node].append(ref)
            return
        if len(routes) == 1 and routes[0].transform is Transform.COPIED and not (routes[0].field or routes[0].logic):
            source = ref_of(routes[0].node, routes[0].column)  # Most columns are, so they skip the rest.
            self.copies[ref], self._roots[ref] = Copy((source,)), self.roots(source)
            return
        sources = tuple(dict.fromkeys(ref_of(route.node, route.column) for route in routes))
        most = max(route.transform for route in routes)
        if all(route.field or route.transform is Transform.UNTRACED for route in routes):
            if most <= Transform.CARRIED or most is Transform.UNTRACED:
                self.firsts[ref.node].append(ref)
        elif any(route.field for route in routes):
            return
        elif most <= Transform.CARRIED and _only_calls(_KEEPING, column, routes):
            self._copy(ref, Copy(sources))
        elif most is Transform.COMPUTED and "||" not in column.expression and _only_calls(_TIDYING, column, routes):
            self._copy(ref, Copy(sources, is_tidied=True))
        elif all(route.transform is Transform.DIGESTED for route in routes) and _is_whole_digest(column, routes):
            self.digests[ref] = Digest(sources, tuple(sorted({step for route in routes for step in route.logic})))

    def _copy(self, ref: ColumnRef, copy: Copy) -> None:
        self.copies[ref] = copy
        self._roots[ref] = frozenset().union(*map(self.roots, copy.sources))

    def _add_unlisted(self, node: str, parent: str | None, asked_for: Sequence[str], is_stored: bool) -> None:
        names = self.spelled[node]
        for name in self.spelled.get(parent, {}).values() if parent else asked_for if is_stored else ():
            if name.lower() not in names:
                names[name.lower()] = name
                if parent:
                    self._copy(ref_of(node, name), Copy((ref_of(parent, name),)))
                else:
                    self.firsts[node].append(ref_of(node, name))


def _calls(column: Column) -> list[str]:
    return [name.lower().replace("_", "") for name in _CALL.findall(_TYPE_WITH_SIZE.sub("", column.expression))]


def _only_calls(allowed: frozenset[str], column: Column, routes: Sequence[Input]) -> bool:
    """An expression shows only its last step, so a route with more operations than it has went through others."""
    steps = max(sum(step >= 0 for step in route.logic) for route in routes)
    if not steps:
        return True
    calls = _calls(column)
    shown = sum("cast" not in name for name in calls) + column.expression.count("||")
    return allowed.issuperset(calls) and steps <= shown and bool(_OPERANDS.fullmatch(column.expression))


def _is_whole_digest(column: Column, routes: Sequence[Input]) -> bool:
    """Many people share the hash of a domain, or the first letters of a hash."""
    digests = {name for name in _calls(column) if role_of(name) is Role.DIGEST and not re.search("crc|checksum", name)}
    return bool(digests) and _only_calls(_AROUND_DIGEST | digests, column, routes)


def _star_parent(node: str, columns: Sequence[Column]) -> str | None:
    """The one table whose unlisted columns it hands on under their own names."""
    routes = [route for column in columns if column.name == UNLISTED for route in column.inputs if route.node != node]
    is_plain = len(routes) == 1 and routes[0].column == UNLISTED and routes[0].transform <= Transform.CARRIED
    return routes[0].node if is_plain else None


def _names_asked_for(lineage: Lineage) -> dict[str, list[str]]:
    """Without a catalog, a source's columns show only in the SQL that names them beyond doubt."""
    names: dict[str, list[str]] = defaultdict(list)
    for node, relation in reversed(list(lineage.relations.items())):
        for route in _certain_routes(relation.columns, relation.conditions):
            if route.column != UNLISTED:
                names[route.node].append(route.column)
        if parent := _star_parent(node, relation.columns):
            listed = {column.name.lower() for column in relation.columns}
            names[parent] += [name for name in dict.fromkeys(names[node]) if name.lower() not in listed]
    return names


def _certain_routes(columns: Sequence[Column], conditions: Sequence[Condition]) -> Iterator[Input]:
    for routes in (*(column.inputs for column in columns), *(condition.inputs for condition in conditions)):
        if len(routes) == 1:
            yield from routes
    yield from (route for condition in conditions if compared(condition) for route in condition.inputs)
