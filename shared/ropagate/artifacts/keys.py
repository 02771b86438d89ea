"""Keys, as tests, constraints and config declare them. A sum for each key of a person is personal data."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from ropagate.artifacts.documents import Json
from ropagate.artifacts.model import Reference

_CALL = re.compile(r"""\b(?:ref|source)\(\s*["']([^"']+)["'](?:\s*,\s*["']([^"']+)["'])?""")
_COLUMN = re.compile(r"""\s*(?:([\w$]+)|["`\[]([^"`\]]+)["`\]])\s*""")
_NAME_IN_EXPRESSION = re.compile(r"'[^']*'|\w+\s*\(|(?:\bas\s+|::)\w+|([A-Za-z_][\w$]*)", re.IGNORECASE)
_COMBINATIONS = {
    "unique_combination_of_columns": "combination_of_columns",
    "expect_compound_columns_to_be_unique": "column_list",
}


class KeyIndex:
    def __init__(self, nodes: Mapping[str, Json]) -> None:
        self._nodes = nodes
        self._tests: defaultdict[str, list[Json]] = defaultdict(list)
        for raw in nodes.values():
            if _test_name(raw) in ("unique", "relationships", *_COMBINATIONS) and (tested := self._tested_node(raw)):
                self._tests[tested].append(raw)

    def keys(self, unique_id: str) -> tuple[str, ...]:
        return tuple(sorted(set(filter(None, map(_single_column, self._unique(unique_id))))))

    def composite_keys(self, unique_id: str) -> tuple[tuple[str, ...], ...]:
        return tuple(sorted({names for each in self._unique(unique_id) if len(names := _columns(each)) > 1}))

    def composite_references(self, unique_id: str) -> tuple[Reference, ...]:
        raw = self._nodes[unique_id]
        found = (
            Reference(_columns(columns), target, _columns(rule.get("to_columns")))
            for columns, rule in _constraints(raw)
            if rule.get("type") == "foreign_key" and (target := self._referred_to(rule.get("to"), _parents(raw)))
        )
        return tuple(each for each in found if len(each.columns) == len(each.referred) > 1)

    def _unique(self, unique_id: str) -> list[object]:
        raw, tests = self._nodes[unique_id], self._tests.get(unique_id, ())
        return [
            *(_tested_column(test) for test in tests if _test_name(test) == "unique"),
            *(_arguments(test).get(name) for test in tests if (name := _COMBINATIONS.get(_test_name(test) or ""))),
            *(columns for columns, rule in _constraints(raw) if rule.get("type") in ("primary_key", "unique")),
            raw.get("primary_key"),
            (raw.get("config") or {}).get("unique_key"),
        ]

    def foreign_keys(self, unique_id: str) -> dict[str, str]:
        raw = self._nodes[unique_id]
        links = [
            (_single_column(columns), self._referred_to(rule.get("to"), _parents(raw)))
            for columns, rule in _constraints(raw)
            if rule.get("type") == "foreign_key"
        ]
        for test in self._tests.get(unique_id, ()):
            if _test_name(test) == "relationships":
                others = [parent for parent in _parents(test) if parent != unique_id]
                links.append((_single_column(_tested_column(test)), others[0] if others else unique_id))
        return {column: target for column, target in links if column and target}

    def referred_columns(self, unique_id: str) -> dict[str, str]:
        pairs = [(columns, rule.get("to_columns")) for columns, rule in _constraints(self._nodes[unique_id])]
        pairs += [(_tested_column(test), _arguments(test).get("field")) for test in self._tests.get(unique_id, ())]
        named = ((_single_column(column), _single_column(referred)) for column, referred in pairs if referred)
        return {column: referred for column, referred in named if column and referred}

    def _tested_node(self, test: Json) -> str | None:
        """Only tests on models, from dbt 1.5, say what they are attached to."""
        if attached := test.get("attached_node"):
            return str(attached)
        parents = _parents(test)
        return parents[0] if len(parents) == 1 else self._referred_to(_arguments(test).get("model"), parents)

    def _referred_to(self, reference: object, candidates: Iterable[str]) -> str | None:
        """`reference` is a call of `ref` or `source`, or the relation that dbt has rendered it to."""
        call = _CALL.search(str(reference))
        for unique_id in candidates:
            raw = self._nodes.get(unique_id, {})
            owner = raw.get("source_name") or raw.get("package_name")
            if call and call.groups() in ((raw.get("name"), None), (owner, raw.get("name"))):
                if ("source_name" in raw) == call[0].startswith("source"):
                    return unique_id
            elif reference and reference == raw.get("relation_name"):
                return unique_id
        return None


def _test_name(raw: Json) -> str | None:
    return (raw.get("test_metadata") or {}).get("name")


def _arguments(test: Json) -> Json:
    return test["test_metadata"].get("kwargs") or {}


def _tested_column(test: Json) -> object:
    return test.get("column_name") or _arguments(test).get("column_name")


def _parents(raw: Json) -> list[str]:
    return list(dict.fromkeys((raw.get("depends_on") or {}).get("nodes") or ()))


def _constraints(raw: Json) -> Iterator[tuple[object, Json]]:
    for rule in _rules(raw):
        yield rule.get("columns"), rule
    for column in (raw.get("columns") or {}).values():
        for rule in _rules(column) if column.get("constraints") else ():
            yield column["name"], rule


def _rules(holder: Json) -> list[Json]:
    """Before dbt 1.5 a project could put anything under this name."""
    rules = holder.get("constraints")
    return [rule for rule in rules if isinstance(rule, dict)] if isinstance(rules, list) else []


def _columns(declared: object) -> tuple[str, ...]:
    """Those of a list, or of an expression such as `tenant_id || '-' || id`."""
    if isinstance(declared, list):
        return tuple(name for each in declared for name in _columns(each))
    if single := _single_column(declared):
        return (single,)
    return tuple(filter(None, _NAME_IN_EXPRESSION.findall(declared))) if isinstance(declared, str) else ()


def _single_column(declared: object) -> str | None:
    """None for a composite key or an expression."""
    if isinstance(declared, list) and len(declared) == 1:
        declared = declared[0]
    match = _COLUMN.fullmatch(declared) if isinstance(declared, str) else None
    return (match[1] or match[2]) if match else None
