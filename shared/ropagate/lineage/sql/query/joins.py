"""Builds a scope from a FROM clause, left to right."""

from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace
from sqlglot import exp

from ropagate.lineage.sql.expression.structs import element, unite
from ropagate.lineage.sql.labels import branches_left, displaced, narrowed
from ropagate.lineage.sql.parse.pipe_repairs import PIPE_STEP
from ropagate.lineage.sql.query.conditions import add_conditions
from ropagate.lineage.sql.query.cuts import cut_by
from ropagate.lineage.sql.query.from_items import column_aliases, read_source
from ropagate.lineage.sql.query.lists import use_as_list
from ropagate.lineage.sql.query.parts import marked, new_part, note_match
from ropagate.lineage.sql.query.pivots import pivoted
from ropagate.lineage.sql.query.plain_terms import EQUATION
from ropagate.lineage.sql.query.positions import renamed
from ropagate.lineage.sql.query.sieves import fill_sieve, may_sift, sifting
from ropagate.lineage.sql.rows import FromItem, Rows, Slot
from ropagate.lineage.sql.scope import Effects, MatchDraft, Scope, Term
from ropagate.lineage.sql.values import Grouping, Value, compute, of_columns

# `(select * from a) union ...` and `(a join b on ...)` both parse as a Subquery.
_JOINABLE = (exp.Table, exp.Unnest, exp.Lateral, exp.TableFromRows)
_Side = tuple[Rows, list[FromItem]]


def read_from(first: exp.Expr, joins: Sequence[exp.Expr], scope: Scope, where: exp.Expr | None = None) -> None:
    """`where` is only asked which branches of a labelled union it leaves."""
    if joins:
        with scope.context.apart() as effects:
            scope.rows, scope.sources = _part(first, *_operand(first, scope), effects, scope, where)
        scope.context.effects.add(effects)
    else:
        scope.rows, scope.sources = _operand(first, scope)
    for join in joins:
        _join(join, scope, where)
    if where and scope.rows.unions and (masks := branches_left(where, scope)):
        scope.rows, scope.sources = _changed(scope.rows, scope.sources, lambda value: narrowed(value, masks))


def _changed(rows: Rows, sources: Sequence[FromItem], change: Callable[[Value], Value]) -> _Side:
    done: dict[int, Value] = {}
    changed = [source._replace(rows=source.rows.mapped(lambda _, value: change(value), done)) for source in sources]
    return rows.mapped(lambda _, value: change(value), done), changed


def _filtered(rows: Rows, sources: list[FromItem], condition: exp.Expr | None, scope: Scope) -> _Side:
    """One side, less the branches that the condition rules out."""
    masks = branches_left(condition, scope.over(rows, sources)) if condition and rows.unions else {}
    return _changed(rows, sources, lambda value: narrowed(value, masks)) if masks else (rows, sources)


def _part(
    node: exp.Expr, rows: Rows, sources: list[FromItem], effects: Effects, scope: Scope, where: exp.Expr | None
) -> _Side:
    """A joined table, with a marker in each column. What is unnested from the row itself is no table of its own."""
    rows, sources = _filtered(rows, sources, where, scope)
    if len(sources) == 1 and (effects.reads or not any(of_columns(slot.value.inputs) for slot in rows.slots)):
        part = new_part(node, rows, effects.reads, effects.terms.values(), scope.context)
        part.effects = Effects(dict(effects.terms), dict(effects.reads), senses=effects.senses)
        scope.parts[part.marker] = part
        rows = marked(rows, part, scope.context)
        return rows, [sources[0]._replace(rows=rows)]
    return rows, sources


def _operand(node: exp.Expr, scope: Scope) -> tuple[Rows, list[FromItem]]:
    """One side of a join, which may itself be a join."""
    if isinstance(node, exp.Subquery) and _is_bracketed_join(node.this):
        rows, sources = _operand(node.this, scope)
        if node.alias:
            rows = renamed(rows, column_aliases(node, scope), scope.context)
            sources = [FromItem(node.alias.lower(), rows)]
        for pivot in node.args.get("pivots") or ():
            sources = [pivoted(pivot, rows, scope, sources)]
            rows = sources[0].rows
    else:
        source = read_source(node, scope)
        rows, sources = source.rows, [*source.rows.sources, source] if source.name == PIPE_STEP else [source]
    if sample := node.args.get("sample"):
        cut_by(sample, scope)
    if not node.args.get("joins") and not node.args.get("laterals"):
        return rows, sources
    nested = scope.inner()
    nested.rows, nested.sources = _part(node.this, rows, sources, scope.context.effects, nested, None)
    for join in [*(node.args.get("joins") or ()), *(node.args.get("laterals") or ())]:
        _join(join, nested, None)
    scope.parts |= nested.parts
    return nested.rows, nested.sources


def _is_bracketed_join(node: exp.Expr) -> bool:
    if isinstance(node, exp.Subquery):
        return bool(node.alias or node.args.get("joins")) or _is_bracketed_join(node.this)
    return isinstance(node, _JOINABLE)


def _join(join: exp.Expr, scope: Scope, where: exp.Expr | None) -> None:
    kind = join.text("kind").upper()
    if kind == "ARRAY":
        _array_join([join.this, *join.expressions], scope)
        return
    context, side, on = scope.context, join.text("side").upper(), join.args.get("on")
    on_the_left = list(scope.parts.values())
    with context.apart() as effects:
        node = join.this if isinstance(join, exp.Join) else join
        right, sources = _part(node, *_operand(node, scope), effects, scope, where)
        if side in ("", "LEFT"):
            right, sources = _filtered(right, sources, on, scope)
        if side in ("", "RIGHT") and kind != "ANTI":
            scope.rows, scope.sources = _filtered(scope.rows, scope.sources, on, scope)
        if twice := scope.rows.unions & right.unions:  # One side's label says nothing of the other's values.
            scope.rows, scope.sources = _changed(scope.rows, scope.sources, lambda value: displaced(value, twice))
            right, sources = _changed(right, sources, lambda value: displaced(value, twice))
        if side in ("LEFT", "FULL") and (may_sift(effects) or _may_test(on)):
            right, sources = _changed(right, sources, sifting(node, context))
        if side in ("RIGHT", "FULL"):
            scope.rows, scope.sources = _changed(scope.rows, scope.sources, sifting(join, context))
        left, known_terms = scope.rows, len(effects.terms)
        scope.sources = [*scope.sources, *sources]
        scope.rows = _merged(left, right, _shared_names(join, left, right, scope), join, scope)
        scope.rows.unions, scope.rows.pinned = left.unions | right.unions, _pinned(left, right, join)
        for key in ("on", "match_condition", "nearest"):
            add_conditions("join", join.args.get(key), scope)
    is_outer = side in ("LEFT", "FULL") or node.args.get("outer") or node.args.get("cross_apply") is False
    optional = list(scope.parts.values())[len(on_the_left) :] if is_outer else []
    on_terms = dict(list(effects.terms.items())[known_terms:])
    fill_sieve(node, effects, context)
    if side in ("RIGHT", "FULL"):
        fill_sieve(join, replace(context.effects, terms=context.effects.terms | on_terms), context)
    for part in optional + (on_the_left if side in ("RIGHT", "FULL") else []):
        part.is_optional = True
        part.effects.terms |= on_terms
        for term in on_terms.values():
            (part.tests if term.is_test else part.hints).append(term.tested)
    if kind in ("SEMI", "ANTI"):
        if context.grammar.dialect != "clickhouse":
            scope.rows = right if side == "RIGHT" else left
        if kind == "ANTI":
            listed = context.effects if side == "RIGHT" else effects
            listed.terms |= on_terms
            use_as_list(listed)
    else:
        if side in ("LEFT", "FULL"):
            effects.add_bypass()
        if side in ("RIGHT", "FULL"):
            context.effects.add_bypass()
    context.effects.add(effects)
    for pivot in join.args.get("pivots") or ():
        scope.sources = [pivoted(pivot, scope.rows, scope, scope.sources)]
        scope.rows = scope.sources[0].rows


def _may_test(on: exp.Expr | None) -> bool:
    return on is not None and not (type(on) is exp.EQ and type(on.this) is type(on.expression) is exp.Column)


def _pinned(left: Rows, right: Rows, join: exp.Expr) -> Grouping:
    """One row that is joined to all others, such as a table of settings, does not make those one."""
    is_matched = any(map(join.args.get, ("on", "using", "method"))) and not join.text("side")
    return tuple(sorted({*left.pinned, *right.pinned})) if is_matched else left.pinned if join.text("side") else ()


def _shared_names(join: exp.Expr, left: Rows, right: Rows, scope: Scope) -> list[str]:
    if join.text("method").upper() != "NATURAL":
        return [
            scope.context.grammar.spell(name.this if isinstance(name, exp.Column) else name)
            for name in join.args.get("using") or ()
        ]
    for one, other in ((left, right), (right, left)):
        if other.open_ends:  # any column may be a key
            for slot in one.slots:
                scope.context.shape_rows("join", compute("eq", [slot.whole, *other.unlisted(slot.name)]))
    return [slot.name for slot in left.slots if not slot.is_open and right.find(slot.name)]


def _merged(left: Rows, right: Rows, names: Sequence[str], join: exp.Expr, scope: Scope) -> Rows:
    spares = list(dict.fromkeys([*left.spares, *right.spares]))
    if not names:
        return Rows([*left.slots, *right.slots], spares)
    keys = {name.lower(): _key(name, left, right, join, scope) for name in names}
    others = [slot for slot in right.slots if slot.name.lower() not in keys]
    if scope.context.grammar.dialect in ("duckdb", "clickhouse"):  # keys stay where the left side has them
        placed = [
            replace(keys[slot.name.lower()], is_loose=slot.is_loose) if slot.name.lower() in keys else slot
            for slot in left.slots
        ]
        unplaced = [replace(key, is_loose=True) for key in keys.values() if not left.find(key.name)]
        return Rows([*placed, *unplaced, *others], spares)
    return Rows([*keys.values(), *[slot for slot in left.slots if slot.name.lower() not in keys], *others], spares)


def _key(name: str, left: Rows, right: Rows, join: exp.Expr, scope: Scope) -> Slot:
    def side_of(rows: Rows) -> Value:
        return (
            rows.column(name)
            or scope.aliases.get(scope.context.grammar.alias_key(name))
            or scope.context.assume("One side of a join lacks its USING column.", rows.values())
        )

    sides = {"LEFT": side_of(left), "RIGHT": side_of(right)}
    term = compute(EQUATION, sides.values())
    match = note_match(term, list(sides.values()), scope)
    scope.context.add_match(MatchDraft(sides["LEFT"], sides["RIGHT"]))
    scope.context.add_term(Term("join", term, match=match))
    return Slot(name, sides.get(join.text("side").upper()) or unite(list(sides.values())))


def _array_join(arrays: Iterable[exp.Expr], scope: Scope) -> None:
    """ClickHouse: an array's name, or its alias, stands for one element from here on."""
    elements = {}
    for array in arrays:
        value = element(scope.value(array.unalias()))
        scope.context.multiply_rows([value])
        if array.alias:
            elements[array.alias.lower()] = value
        else:
            slots = [replace(slot, value=value) if slot.name == array.name else slot for slot in scope.rows.slots]
            scope.rows = Rows(slots, scope.rows.spares).like(scope.rows)
    scope.bindings = {**scope.bindings, **elements}
