"""Reads a table by name: a CTE, one of the project's nodes, or one that nothing declares."""

import re
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from ropagate.lineage.model import BlindSpotKind
from ropagate.lineage.sql.labels import displaced
from ropagate.lineage.sql.query.positions import by_name
from ropagate.lineage.sql.rows import Rows, Slot, open_end
from ropagate.lineage.sql.scope import Context, Scope
from ropagate.lineage.sql.values import untraced

_PART = re.compile(r'"([^"]+)"|`([^`]+)`|\[([^]]+)]|([^."`[\]]+)')


def split_name(text: str, fold: Callable[[str], str] = str) -> list[str]:
    """A dotted name that was given as a string."""
    return [one or two or three or fold(bare.strip()) for one, two, three, bare in _PART.findall(text)] or [""]


def read_table(parts: Sequence[str], scope: Scope) -> Rows:
    context = scope.context
    key = parts[-1] if context.grammar.case_sensitive else parts[-1].lower()
    if key in scope.ctes and (len(parts) == 1 or parts[0].lower() == "recurring"):
        context.effects.add(scope.ctes[key].effects)
        return scope.ctes[key].rows
    nodes = context.tables.find(parts)
    return read_nodes(nodes, context) if nodes else assume_unknown(_described(parts), context)


def _described(parts: Sequence[str]) -> str:
    """A file's path or address is written like a table's name, but may hold a secret."""
    return ".".join(parts) if all(re.fullmatch(r"[\w$*-]+", part) for part in parts if part) else "a file"


def read_nodes(nodes: Sequence[str], context: Context) -> Rows:
    return context.read(nodes[0]) if len(nodes) == 1 else by_name([context.read(node) for node in nodes])


def assume_unknown(description: str, context: Context, *, is_named: bool = True) -> Rows:
    """A table with a name of its own may be a parent that is not read otherwise. One without may be any parent.

    Either way, a column that is named like a parent's is taken for that one.
    """
    tables = context.tables
    suspects = tables.suspects() if is_named else tables.suspects() or tables.parents()
    values = [value for node in suspects for value in context.read(node).values()]
    reason = f"It reads {description}, which no model, seed or source declares."
    value = context.assume(reason, values, BlindSpotKind.UNKNOWN_TABLE)
    if tables.suspects():
        return Rows([open_end(value)])
    known = [slot for node in tables.parents() for slot in tables.rows(node).slots if not slot.is_open]
    namesakes = [Slot(slot.name, untraced([slot.value]) if is_named else displaced(slot.value)) for slot in known]
    return Rows([replace(open_end(value), namesakes=Rows(namesakes))])
