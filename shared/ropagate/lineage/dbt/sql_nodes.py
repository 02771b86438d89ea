"""Traces one node through its compiled SQL."""

from collections.abc import Sequence

from ropagate.lineage.dbt.columns import columns_of, rows_of
from ropagate.lineage.dbt.upstream import ReadersView
from ropagate.lineage.model import UNLISTED, BlindSpotKind, Column, Condition
from ropagate.lineage.sql.expression.display import Display
from ropagate.lineage.sql.expression.expressions import evaluate
from ropagate.lineage.sql.parse.dialects import Grammar
from ropagate.lineage.sql.parse.parsing import Parsed
from ropagate.lineage.sql.query.queries import query
from ropagate.lineage.sql.rows import Rows
from ropagate.lineage.sql.scope import Context, Effects, Scope, Term
from ropagate.lineage.sql.values import of_columns


def trace_sql(
    parsed: Parsed,
    grammar: Grammar,
    rendered: frozenset[str],
    view: ReadersView,
    parents: Sequence[str],
    listed: Sequence[Column],
) -> tuple[list[Column], list[Condition], Effects]:
    def run() -> tuple[Rows, Effects]:
        context = Context(grammar, view, rendered, evaluate, query)
        return query(parsed.tree, Scope(context)), context.effects

    own_id = view.reader.unique_id
    rows, effects = run()
    # Two things are only known after a first pass: the node's own columns, and which parents an unknown table may hide.
    reads_itself = own_id in effects.reads
    if any(kind is BlindSpotKind.UNKNOWN_TABLE for kind, _, _ in effects.doubts):
        view.unaccounted = [parent for parent in parents if parent not in effects.reads]
    if reads_itself:
        view.own_rows = rows_of(own_id, _own_columns(rows, listed, view))
    if reads_itself or view.unaccounted:
        rows, effects = run()
    display = Display(parsed, grammar.dialect, rendered)
    columns = columns_of(rows, listed, view.is_blank, lambda value: display.text(value.node) if value.inputs else "")
    return columns, _conditions(effects, own_id), effects


def _own_columns(rows: Rows, listed: Sequence[Column], view: ReadersView) -> list[Column]:
    columns = columns_of(rows, listed, view.is_blank, lambda value: "")
    ends = [route.node for slot in rows.open_ends for route in slot.value.inputs]
    is_only_its_own_end = len(columns) > 1 and set(ends) == {view.reader.unique_id}
    return [column for column in columns if not (is_only_its_own_end and column.name == UNLISTED)]


def _conditions(effects: Effects, own_id: str) -> list[Condition]:
    terms: dict[object, Term] = {}
    for term in effects.terms.values():
        key = term.clause, term.meaning
        if key not in terms or term.bypasses < terms[key].bypasses:
            terms[key] = term
    return [
        Condition(
            term.clause,
            inputs,
            term.value.shape,
            any(route.node == own_id for route in term.value.inputs),
            term.bypasses,
        )
        for term in terms.values()
        if (inputs := of_columns(term.value.inputs))
    ]
