"""Traces one node through its compiled SQL."""

from collections.abc import Collection, Iterable, Sequence

from msgspec.structs import replace

from ropagate.lineage.dbt.columns import column_of, columns_of, rows_of, with_inputs
from ropagate.lineage.dbt.upstream import ReadersView
from ropagate.lineage.model import UNLISTED, BlindSpotKind, Column, Condition, Input, Relation
from ropagate.lineage.sql.accounting import unaccounted
from ropagate.lineage.sql.expression.display import Display
from ropagate.lineage.sql.expression.expressions import evaluate
from ropagate.lineage.sql.parse.dialects import Grammar
from ropagate.lineage.sql.parse.parsing import Parsed
from ropagate.lineage.sql.query.matches import matches_of
from ropagate.lineage.sql.query.parts import finished, is_constant
from ropagate.lineage.sql.query.queries import query
from ropagate.lineage.sql.rows import Rows, Slot
from ropagate.lineage.sql.scope import Context, Doubt, Term
from ropagate.lineage.sql.script import run_script
from ropagate.lineage.sql.values import markers_of, of_columns
from ropagate.text import listing


def trace_sql(
    parsed: Parsed,
    grammar: Grammar,
    rendered: frozenset[str],
    view: ReadersView,
    parents: Sequence[str],
    listed: Sequence[Column],
) -> tuple[Relation, Collection[Doubt]]:
    """The relation has no blind spots yet, but doubts."""

    def run() -> tuple[Rows, Context]:
        context = Context(grammar, view, rendered, evaluate, query)
        return run_script(parsed, context), context

    own_id = view.reader.unique_id
    rows, context = run()
    # Two things are only known after a first pass: the node's own columns, and which parents an unknown table may hide.
    reads_itself = own_id in context.effects.reads
    if any(kind is BlindSpotKind.UNKNOWN_TABLE for kind, _, _ in context.effects.doubts):
        view.unaccounted = [parent for parent in parents if parent not in view.named()]
    if reads_itself:
        view.own_rows = rows_of(own_id, _own_columns(rows, listed, view))
    if reads_itself or view.unaccounted:
        rows, context = run()
    lost = _lost_inputs(parsed, context)
    display = Display(parsed, grammar.dialect, rendered)

    def finish(slot: Slot) -> Column:
        value = slot.value
        shown = display.text(value.node) if value.inputs else ""
        column = column_of(slot, shown, not slot.is_open and is_constant(value, context))
        return with_inputs(column, lost) if lost else column

    columns = columns_of(rows, listed, view.is_blank, finish)
    effects = context.effects
    reads = sorted(effects.reads)
    relation = Relation(
        tuple(columns),
        tuple(_conditions(effects.terms.values(), own_id)),
        tuple(reads),
        bypasses=tuple((read, effects.reads[read]) for read in reads if effects.reads[read]),
        parts=finished(context.parts.values()),
        pinned=rows.pinned,
        senses=tuple(sorted(effects.senses)),
        cuts=tuple(sorted(effects.cuts)),
        matches=matches_of(context, rows),
        sieves=tuple(sieve for _, sieve in context.sieves.values()),
    )
    return relation, effects.doubts.keys()


def _lost_inputs(parsed: Parsed, context: Context) -> tuple[Input, ...]:
    """Of the columns that the SQL mentions to no known effect. They may be in any column, and pick the rows."""
    tables = [context.tables.rows(node) for node in context.effects.reads]
    names = unaccounted(parsed, context.evaluated, set().union(*[table.names for table in tables]))
    if not names:
        return ()
    values = [slot.value for table in tables for name in names for slot in table.find(name)]
    value = context.assume(f"It mentions {listing(names, 3)} in a way that is not understood.", values)
    context.shape_rows("unknown", value)
    return value.inputs


def _own_columns(rows: Rows, listed: Sequence[Column], view: ReadersView) -> list[Column]:
    """Earlier runs may have written other labels."""
    columns = [replace(column, label=None) for column in columns_of(rows, listed, view.is_blank, column_of)]
    ends = [route.node for slot in rows.open_ends for route in of_columns(slot.value.inputs)]
    is_only_its_own_end = len(columns) > 1 and set(ends) == {view.reader.unique_id}
    return [column for column in columns if not (is_only_its_own_end and column.name == UNLISTED)]


def _conditions(found: Iterable[Term], own_id: str) -> list[Condition]:
    terms: dict[object, Term] = {}
    for term in found:
        key = term.clause, term.meaning
        terms[key] = terms.get(key, term).joined(term)
    conditions = (
        Condition(
            term.clause,
            of_columns(term.value.inputs),
            term.value.shape,
            any(route.node == own_id for route in term.value.inputs),
            term.bypasses,
            markers_of(term.value.inputs) if term.is_test else (),
            tuple(sorted(term.senses)),
            (term.plainly.shape, of_columns(term.plainly.inputs)) if term.plainly else None,
            term.ranks_after,
            tuple(_conditions(term.within, own_id)) if term.within else (),
            term.least,
        )
        for term in terms.values()
    )
    return [condition for condition in conditions if condition.inputs or condition.markers]
