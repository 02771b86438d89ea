"""SQL that runs beside a model's query: its hooks, its header and its generated columns.

Each statement is harmless, a grant, a protection, or else a blind spot.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from ropagate.artifacts.manifest import hooks_in
from ropagate.artifacts.model import Node, NodeKind, Project
from ropagate.digest import digest
from ropagate.lineage.dbt.raw_code import RawCode, without_comments
from ropagate.lineage.dbt.stand_ins import SOME_CODE, STAND_IN
from ropagate.lineage.dbt.statements import Does, Statement, reads_tables, statements_in
from ropagate.lineage.dbt.table_names import TableNames
from ropagate.lineage.model import BlindSpot, BlindSpotKind, Protection

if TYPE_CHECKING:
    from ropagate.lineage.dbt.jinja.context import Library

THIS = "this_table"

_CALL = re.compile(r"(\w+)\s*\(")
_GENERATES = re.compile(r"\b(?:as|materialized|alias|default)\b", re.IGNORECASE)


class Hidden(NamedTuple):
    """A blind spot, and the names of the tables that it may write."""

    spot: BlindSpot
    tables: tuple[str, ...]


@dataclass(slots=True)
class Effects:
    """Of all the project's hooks."""

    # By the node that has the hook.
    hidden: dict[str, list[Hidden]] = field(default_factory=dict)
    # By the node that they act on.
    grantees: dict[str, set[str]] = field(default_factory=dict)
    protections: dict[str, set[Protection]] = field(default_factory=dict)


class _Hook(NamedTuple):
    # None if it cannot be followed. Each with whether every run has it.
    statements: Mapping[Statement, bool] | None
    macros: list[str]


class Hooks:
    def __init__(self, project: Project, raw_code: RawCode, names: TableNames) -> None:
        self._project, self._raw_code, self._names = project, raw_code, names
        self._read: dict[tuple[str, str, str], _Hook] = {}

    @cached_property
    def library(self) -> "Library":
        """Jinja is imported only for a project that needs it."""
        from ropagate.lineage.dbt.jinja.context import Library

        return Library(self._project, self._raw_code)

    @cached_property
    def effects(self) -> Effects:
        effects = Effects()
        for uid, node in sorted(self._project.nodes.items()):
            for hook, is_before in _hooks_of(node):
                self._add(effects, node, hook, is_before)
            for column in node.columns:
                if _GENERATES.search(sql := " ".join((column.data_type, *column.constraints))):
                    reason = f"The warehouse generates its column {column.name}."
                    spot = BlindSpot(uid, BlindSpotKind.HOOK, reason, (uid,), self._raw_code.digest(sql, ()))
                    effects.hidden.setdefault(uid, []).append(Hidden(spot, (THIS,)))
        return effects

    def hidden_in(self, node: Node, statements: Iterable[Statement], reason: str, code: str) -> Hidden | None:
        unknown = [each for each in statements if each.does is Does.UNKNOWN]
        if not unknown:
            return None
        reads = self._reads(node, " ".join(each.text for each in unknown))
        tables = tuple(table for each in unknown for table in each.tables)
        is_open = any(not reads_tables(each.text) and not each.tables for each in unknown)
        return Hidden(BlindSpot(node.unique_id, BlindSpotKind.HOOK, reason, reads, code, is_open=is_open), tables)

    def _add(self, effects: Effects, node: Node, hook: str, is_before: bool) -> None:
        uid, (statements, macros) = node.unique_id, self._hook(node, hook)
        code = self._raw_code.digest(hook, macros)
        what = "Its header" if hook == node.config.get("sql_header") else "A hook"
        if statements is None or any(SOME_CODE in each.text or STAND_IN.fullmatch(each.text) for each in statements):
            text = " ".join([hook, *(self._project.macros[macro].code for macro in macros)])
            reads = tuple(sorted({*self._reads(node, text), *self._names.declared(node)}))
            reason, is_own = f"{what} runs SQL that could not be followed.", not any(map(self._is_foreign, macros))
            is_open = is_own and node.package == self._project.name
            spot = BlindSpot(uid, BlindSpotKind.HOOK, reason, reads, code, is_open=is_open)
            hidden: Hidden | None = Hidden(
                spot, (THIS,) if re.search(r"\b(?:into|update)\s+\{\{-?\s*this", text, re.IGNORECASE) else ()
            )
            effects.protections.setdefault(uid, set()).add(Protection("a hook that may protect it", code))
        else:
            hidden = self.hidden_in(node, statements, f"{what} copies data, or runs SQL that may.", code)
        if hidden:
            # What runs first can leave a variable, a function or a table that the query then reads.
            leaves_something = is_before and node.has_query and set(hidden.spot.reads) != {uid}
            effects.hidden.setdefault(uid, []).append(
                hidden._replace(tables=(THIS,) * leaves_something + hidden.tables)
            )
        for statement, is_always in (statements or {}).items():
            for target in (each for table in statement.tables for each in self.nodes_named(table, node)):
                if statement.does is Does.GRANTS:
                    effects.grantees.setdefault(target, set()).update(statement.grantees)
                elif statement.does is Does.PROTECTS:
                    key = digest([statement.text, is_always, is_before])
                    protection = Protection("a hook that masks, deletes or restricts data in it", key, statement.column)
                    effects.protections.setdefault(target, set()).add(protection)

    def _is_foreign(self, macro: str) -> bool:
        return not macro.startswith(f"macro.{self._project.name}.") and not self._raw_code.is_dbts_own(macro)

    def nodes_named(self, table: str, node: Node) -> list[str]:
        parts = [part for part in table.split(".") if not part.startswith("some_")]
        if parts[-1:] == [THIS]:
            return [node.unique_id]
        if parts[-1:] != ["*"] and parts:
            return self._names.find(parts, node) or (self._names.find(parts[-1:], node) if "some_" in table else [])
        # A schema's name differs by target, so a grant on one that no node is in may be on any.
        tables = [each for each in self._project.nodes.values() if each.holds_data and each.relation]
        within = [each for each in tables if each.relation and each.relation.schema.lower() in parts]
        return [
            each.unique_id
            for each in within or ([node] if node.holds_data else tables)
            if within or each.kind is not NodeKind.SOURCE
        ]

    def _hook(self, node: Node, hook: str) -> _Hook:
        if "{" not in hook:
            return _Hook(dict.fromkeys(statements_in(hook), True), [])
        key = hook, node.package, node.unique_id if "config" in hook or "ref" in hook else node.materialized
        if key not in self._read:
            from ropagate.lineage.dbt.jinja.outside import hook_renderings

            texts = hook_renderings(hook, node, self.library)
            runs = [set(statements_in(text)) for text in texts or ()]
            statements = {
                each: all(each in run for run in runs) for each in sorted(set().union(*runs), key=lambda one: one.text)
            }
            called = {
                uid
                for name in _CALL.findall(without_comments(hook))
                for uid in self.library.macros.get(name, {}).values()
            }
            macros = self._raw_code.macros_of(Node("", NodeKind.OPERATION, "", macros=tuple(sorted(called))))
            self._read[key] = _Hook(None if texts is None else statements, macros)
        return self._read[key]

    def _reads(self, node: Node, code: str) -> tuple[str, ...]:
        words = set(re.findall(r"\w+", code.lower()))
        declared = self._names.declared(node)
        named = [uid for uid in declared if self._project.nodes[uid].name.lower() in words]
        # A table may be named without its schema, or with one that a setting gives.
        bare = [
            uid
            for name in re.findall(r"\b(?:from|join|table|copy)\s+(?:some_\w+\.)*(\w+)\b(?!\.)", code)
            for uid in self._names.find([name], node)
        ]
        itself = [node.unique_id] if node.holds_data else declared
        return tuple(sorted({*itself, *named, *bare, *self._names.mentioned(code, node)}))


def _hooks_of(node: Node) -> Iterator[tuple[str, bool]]:
    """Each, and whether it runs before the query."""
    if node.kind is NodeKind.OPERATION:
        yield node.raw_code, False
    elif node.hooks:
        before = hooks_in({key: node.config.get(key) for key in ("pre-hook", "pre_hook")})
        yield from ((hook, hook in before) for hook in node.hooks)
    if isinstance(header := node.config.get("sql_header"), str) and header.strip():
        yield header, True
