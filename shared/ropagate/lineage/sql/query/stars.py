"""Expressions that stand for several columns: `*` with its modifiers, and COLUMNS(...)."""

import re
from collections.abc import Callable, Sequence

from msgspec.structs import replace
from sqlglot import exp

from ropagate.lineage.sql.expression.names import correlate, find_source, name_parts, qualifiers, resolve
from ropagate.lineage.sql.expression.structs import is_closed, members, nest
from ropagate.lineage.sql.rows import Rows, Slot, field_slots
from ropagate.lineage.sql.scope import Scope

# A column, and the groups of the pattern that picked it.
Match = tuple[Slot, Sequence[str]]

_STAR_FILTERS = (exp.Like, exp.ILike, exp.SimilarTo, exp.Glob, exp.RegexpLike, exp.RegexpFullMatch)
_TEXT_TESTS: dict[str, Callable[[str, str], bool]] = {
    "eq": str.__eq__,
    "neq": str.__ne__,
    "contains": str.__contains__,
    "startswith": str.startswith,
    "prefix": str.startswith,
    "endswith": str.endswith,
    "suffix": str.endswith,
}


def expand(node: exp.Expr, scope: Scope) -> Rows | None:
    """The columns of a star of any kind; None if the node is not one."""
    if type(node) is exp.Star:
        return _modified(scope.rows, node, scope)
    if type(node) is exp.Column and type(node.this) is exp.Star:
        return _modified(_columns_of(qualifiers(node, scope.context.grammar), scope), node.this, scope)
    if type(node) is exp.Dot and type(node.expression) is exp.Star:
        parts = name_parts(node.this, scope.context.grammar)
        rows = _columns_of(parts, scope) if parts else Rows(field_slots(scope.value(node.this)))
        return _modified(rows, node.expression, scope)
    test = node.this if type(node) is exp.Not else node
    if isinstance(test, _STAR_FILTERS) and test.this.is_star and (starred := expand(test.this, scope)):
        return Rows(_filtered(starred.slots, lambda name: _holds(node, name)))
    return None


def _columns_of(parts: Sequence[str], scope: Scope) -> Rows:
    located = find_source(parts, scope)
    if located is None or located[1] < len(parts):
        if not scope.context.grammar.dotted_fields and not scope.rows.find(parts[-1]):
            return scope.rows  # an alias that was lost
        return Rows(field_slots(resolve(parts, scope)))
    source, _, level = located
    for slot in source.rows.slots if level is not scope else ():
        correlate(slot.value, scope, level)
    return source.rows


def _modified(rows: Rows, star: exp.Star, scope: Scope) -> Rows:
    args = star.args
    if not any(args.values()):
        return rows
    slots = list(rows.slots)
    if pattern := args.get("ilike"):
        # ClickHouse has no such syntax, so its COLUMNS('...') with modifiers is rewritten into it.
        regex = pattern.name if scope.context.grammar.dialect == "clickhouse" else f"(?i)^{_like(pattern.name)}$"
        slots = _filtered(slots, lambda name: _search(regex, name))
    for excluded in args.get("except_") or ():
        slots = without(slots, excluded, scope)
    for replacement in args.get("replace") or ():
        name, value = scope.context.grammar.spell(replacement.args["alias"]), scope.value(replacement.this)
        found = Rows(slots).find(name)
        slots = [replace(slot, value=value) if slot in found else slot for slot in slots]
        slots += [] if found else [Slot(name, value, is_loose=True)]
    return Rows(_renamed(slots, args.get("rename") or (), rows, scope), rows.spares)


def without(slots: Sequence[Slot], excluded: exp.Expr, scope: Scope) -> list[Slot]:
    if excluded.is_string:
        return _filtered(slots, lambda name: _negated(_search(excluded.name, name)))
    parts = name_parts(excluded, scope.context.grammar) or [""]
    located = find_source(parts[:-1], scope) if len(parts) > 1 else None
    if located is not None:
        parts = parts[located[1] :]
    found = (located[0].rows if located else Rows(slots)).find(parts[0])
    if len(parts) > 1:
        return [_without_field(slot, parts[1:]) if slot in found else slot for slot in slots]
    return [slot for slot in slots if slot not in found]


def _without_field(slot: Slot, path: Sequence[str]) -> Slot:
    if not is_closed(slot.value):
        return slot
    kept = []
    for name, member in members(slot.value.with_depth(0)):
        if name != path[0].lower():
            kept.append((name, member))
        elif len(path) > 1:
            kept.append((name, _without_field(Slot(name, member), path[1:]).value))
    return replace(slot, value=nest(kept).with_depth(slot.value.depth))


def _renamed(slots: list[Slot], renames: Sequence[exp.Expr], before: Rows, scope: Scope) -> list[Slot]:
    """All at once, so that two columns can swap names."""
    grammar, current, result = scope.context.grammar, Rows(slots), list(slots)
    for rename in renames:
        parts, name = name_parts(rename.this, grammar) or [""], grammar.spell(rename.args["alias"])
        located = find_source(parts[:-1], scope) if len(parts) > 1 else None
        found = (located[0].rows if located else current).find(parts[-1])
        places = [place for place, slot in enumerate(slots) if slot in found]
        for place in places:
            result[place] = replace(slots[place], name=name, is_guessed=False)
        if not places:
            result.append(Slot(name, before.column(parts[-1]) or resolve(parts, scope), is_loose=True))
    return result


def _filtered(slots: Sequence[Slot], test: Callable[[str], bool | None]) -> list[Slot]:
    """A column whose name is not known, or that cannot be tested, may or may not stay."""
    verdicts = [(slot, None if slot.is_open or slot.is_guessed else test(slot.name)) for slot in slots]
    return [slot if stays else replace(slot, is_loose=True) for slot, stays in verdicts if stays is not False]


def match_columns(node: exp.Expr, scope: Scope, rows: Rows | None = None) -> list[Match]:
    """What the argument of COLUMNS(...) picks."""
    starred = expand(node, scope)
    slots = (rows or scope.rows).slots
    if starred is not None:
        return [(slot, [slot.name]) for slot in starred.slots]
    if node.is_string:
        return [
            (slot, _groups(node.name, slot.name)) for slot in _filtered(slots, lambda name: _search(node.name, name))
        ]
    if isinstance(node, exp.Array) and all(name.is_string for name in node.expressions):
        return [(slot, [slot.name]) for slot in _in_table_order([name.name for name in node.expressions], scope)]
    body = node.this if isinstance(node, exp.Lambda) else node
    return [(slot, [slot.name]) for slot in _filtered(slots, lambda name: _holds(body, name))]


def _in_table_order(names: Sequence[str], scope: Scope) -> list[Slot]:
    wanted = {name.lower() for name in names}
    listed = [slot for slot in scope.rows.slots if slot.name.lower() in wanted]
    unlisted = [Slot(name, resolve([name], scope), is_loose=True) for name in names if not scope.rows.find(name)]
    return [*unlisted, *listed]


def _groups(pattern: str, name: str) -> list[str]:
    found = re.search(pattern, name) if _search(pattern, name) else None
    return [name, *found.groups("")] if found else [name]


def _search(pattern: str, name: str) -> bool | None:
    if "[:" in pattern:  # Python would misread a POSIX class
        return None
    try:
        return re.search(pattern, name) is not None
    except re.error:
        return None


def _like(pattern: str) -> str:
    parts = re.findall(r"\\.|.", pattern, re.DOTALL)
    return "".join({"%": ".*", "_": "."}.get(part) or re.escape(part[-1]) for part in parts)


def _negated(verdict: bool | None) -> bool | None:
    return None if verdict is None else not verdict


def _holds(test: exp.Expr, name: str) -> bool | None:
    """Whether a column's name passes a test on it; None if that cannot be told."""
    test = test.unnest()
    if isinstance(test, exp.Not):
        return _negated(_holds(test.this, name))
    if isinstance(test, exp.And | exp.Or):
        verdicts, decisive = {_holds(part, name) for part in test.flatten()}, isinstance(test, exp.Or)
        return decisive if decisive in verdicts else None if None in verdicts else not decisive
    subject, *operands = list(test.iter_expressions()) or [test]
    is_name = isinstance(subject, exp.Identifier | exp.Column) or subject.is_star
    if not is_name or not operands or not all(operand.is_string for operand in operands):
        return None
    verdict = _compare(test.name.lower() if type(test) is exp.Anonymous else test.key, name, [o.name for o in operands])
    return _negated(verdict) if test.args.get("negate") else verdict


def _compare(operator: str, name: str, texts: Sequence[str]) -> bool | None:
    if operator == "in":
        return name in texts
    if len(texts) > 1:
        return None
    if operator in _TEXT_TESTS:
        return _TEXT_TESTS[operator](name, texts[0])
    pattern = {
        "like": f"^{_like(texts[0])}$",
        "ilike": f"(?i)^{_like(texts[0])}$",
        "glob": "^" + texts[0].replace(".", r"\.").replace("*", ".*").replace("?", ".").replace("[!", "[^") + "$",
        "similarto": f"^(?:{texts[0]})$",
        "regexpfullmatch": f"^(?:{texts[0]})$",
        "regexplike": texts[0],
    }.get(operator)
    return None if pattern is None else _search(pattern, name)
