"""Reads a table by name: a CTE, one of the project's nodes, or one that nothing declares."""

import re
from collections.abc import Callable, Sequence

from ropagate.lineage.model import BlindSpotKind
from ropagate.lineage.sql.query.positions import by_name
from ropagate.lineage.sql.rows import Rows, open_end
from ropagate.lineage.sql.scope import Context, Scope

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


def assume_unknown(description: str, context: Context) -> Rows:
    values = [value for node in context.tables.suspects() for value in context.read(node).values()]
    reason = f"It reads {description}, which no model, seed or source declares."
    return Rows([open_end(context.assume(reason, values, BlindSpotKind.UNKNOWN_TABLE))])
