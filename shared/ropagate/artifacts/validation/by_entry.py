"""Applies a JSON Schema one entry at a time.

dbt's schemas offer each node a dozen alternatives, and a failure of all twelve tells nobody anything. Choosing by
`resource_type` gives errors that can be read, and compiles only the parts of the schema that a file uses.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import jsonschema_rs

from ropagate.artifacts.documents import Json
from ropagate.artifacts.model import NodeKind

Path = tuple[str | int, ...]

# How many levels of maps and lists lie between each section and its entries.
_SECTION_DEPTHS = {"nodes": 1, "sources": 1, "exposures": 1, "macros": 1, "unit_tests": 1, "results": 1, "disabled": 2}
_COMMON_TYPES = {*map(str, NodeKind), "analysis", "exposure"}


class Rule(NamedTuple):
    schema: dict[str, Any]
    validator: jsonschema_rs.Draft202012Validator


class Piece(NamedTuple):
    path: Path
    value: Any
    rule: Rule


class PiecewiseSchema:
    def __init__(self, schema: Json) -> None:
        self._sections: Json = schema["properties"]
        self._definitions: Json = schema.get("definitions", {})
        self._envelope = {**schema, "properties": dict.fromkeys(self._sections, True)}
        self._rules: dict[tuple[int, str], Rule] = {}

    def failures(self, document: Json) -> Iterator[Piece]:
        """The document is valid if, and only if, there are none."""
        yield from self._check(self._envelope, document, (), 0)
        for name, schema in self._sections.items():
            if name in document:
                yield from self._check(schema, document[name], (name,), _SECTION_DEPTHS.get(name, 0))

    def _check(self, schema: Json, value: Any, path: Path, depth: int) -> Iterator[Piece]:
        if depth and (entry_schema := self._entry_schema(schema, value)):
            for key, entry in value.items() if isinstance(value, dict) else enumerate(value):
                yield from self._check(entry_schema, entry, (*path, key), depth - 1)
        elif not (rule := self._rule(schema, value)).validator.is_valid(value):
            yield Piece(path, value, rule)

    def _entry_schema(self, schema: Json, value: Any) -> Json | None:
        if not isinstance(value, dict | list):
            return None
        keyword = "additionalProperties" if isinstance(value, dict) else "items"
        return next((option[keyword] for option in self._alternatives(schema) if keyword in option), None)

    def _rule(self, schema: Json, value: Any) -> Rule:
        resource_type = str(value.get("resource_type")) if isinstance(value, dict) else ""
        # Any other type shares one rule, so that a file cannot make us compile thousands.
        key = (id(schema), resource_type if resource_type in _COMMON_TYPES else "")
        if key not in self._rules:
            chosen = {**self._narrow(schema, key[1]), "definitions": self._definitions}
            self._rules[key] = Rule(chosen, jsonschema_rs.Draft202012Validator(chosen))
        return self._rules[key]

    def _narrow(self, schema: Json, resource_type: str) -> Json:
        options = self._alternatives(schema)
        fitting = [option for option in options if resource_type in _resource_types(option)]
        fitting = fitting or [option for option in options if not _resource_types(option)] or options
        return fitting[0] if len(fitting) == 1 else {"anyOf": fitting}

    def _alternatives(self, schema: Json) -> list[Json]:
        options = schema.get("anyOf", [schema])
        return [self._definitions[each["$ref"].rpartition("/")[2]] if "$ref" in each else each for each in options]


def _resource_types(schema: Json) -> list[str]:
    rule = schema.get("properties", {}).get("resource_type")
    if not isinstance(rule, dict):
        return []
    return [rule["const"]] if "const" in rule else rule.get("enum", [])
