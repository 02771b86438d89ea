"""What a condition says, wherever it is written: in a list, in a CTE or in a model above."""

from collections.abc import Collection, Iterable, Iterator

from msgspec.structs import replace

from ropagate.digest import digest
from ropagate.lineage.model import Condition
from ropagate.lineage.sql.query.lists import sense_within
from ropagate.privacy.flows.source_columns import SourceColumns

AFTER_JOINS = ("where", "having", "qualify")
FILTERING = (*AFTER_JOINS, "join")


def unfolded(conditions: Iterable[Condition]) -> Iterator[Condition]:
    """Each, and after it those of its lists. What leads around a condition leads around these too."""
    for outer in conditions:
        yield outer
        for inner in outer.within:
            senses = tuple(sense_within(sense, inner.senses) for sense in outer.senses) or inner.senses
            is_incremental = outer.is_incremental
            yield replace(inner, bypasses=outer.bypasses + inner.bypasses, senses=senses, is_incremental=is_incremental)


def reads_any(condition: Condition, nodes: Collection[str]) -> bool:
    return any(route.node in nodes for route in condition.inputs)


def meaning_of(condition: Condition, sources: SourceColumns) -> str:
    """A digest that is the same in any model, by the columns where its values start and all that is done to them."""
    shape, routes = condition.plainly or (condition.shape, condition.inputs)
    roots = sources.behind(routes or condition.inputs)
    logic = {step for route in routes for step in (*route.logic, *sources.logic_of(*route.start)) if step >= 0}
    return digest([shape, sorted(name for _, name in roots), sorted(logic)])[:16]
