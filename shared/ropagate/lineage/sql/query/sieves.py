"""Filters that only some of a query's values have passed: those of an outer join's side, or of a union's branch.

`left join consenting c` keeps every row, yet `c.email` is only ever a consenting person's. `p.email` is anybody's.
"""

from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace
from sqlglot import exp

from ropagate.lineage.model import MARKER, ColumnRef, Sieve
from ropagate.lineage.sql.scope import Context, Effects, Term
from ropagate.lineage.sql.values import Value, of_columns


def may_sift(effects: Effects) -> bool:
    """A table's own filters are known without help, if it is read alone."""
    return len(effects.reads) > 1 or any(term.is_test for term in effects.terms.values())


def sifting(syntax: exp.Expr, context: Context) -> Callable[[Value], Value]:
    """Notes in a value's routes that they pass the sieve of this join or branch, which `fill_sieve` describes."""
    number, _ = context.sieves.setdefault(id(syntax), (len(context.sieves), Sieve()))

    def sifted(value: Value) -> Value:
        routes = [
            route
            if route.node[0] == MARKER or number in route.sieves
            else replace(route, sieves=(*route.sieves, number))
            for route in value.inputs
        ]
        return value.with_routes(tuple(routes), value.label)

    return sifted


def fill_sieve(syntax: exp.Expr, effects: Effects, context: Context) -> None:
    if id(syntax) in context.sieves:
        lists = {node for node, _ in effects.senses}
        reads = sorted(node for node, bypasses in effects.reads.items() if not bypasses or node in lists)
        sieve = Sieve(tuple(reads), tuple(sorted(set(_tests(effects.terms.values())))))
        context.sieves[id(syntax)] = context.sieves[id(syntax)][0], sieve


def _tests(terms: Iterable[Term]) -> Iterator[tuple[ColumnRef, int]]:
    for term in terms:
        if term.bypasses and not term.senses:
            continue
        if term.within:
            yield from _tests(term.within)
        elif term.is_test:
            shape = (term.plainly or term.value).shape
            yield from ((ColumnRef(route.node, route.column), shape) for route in of_columns(term.value.inputs))
