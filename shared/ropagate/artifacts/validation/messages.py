"""Says in words why a piece of an artifact fails its schema. No value is ever quoted: it could be a secret."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from typing import Any

from jsonschema_rs import ValidationError, ValidationErrorKind

from ropagate.artifacts.evidence.model import Drift
from ropagate.artifacts.validation.by_entry import Path, Piece

_FAULTS_PER_PIECE = 3
# Entries of one kind drift alike, so a sample of each shows how.
_PIECES_PER_RULE = 25
_MAX_DRIFT = 200
_MAX_NAME_LENGTH = 200
# The keys under these are users' names, not the schema's.
_MAPS = {"columns", "stats", "env", "grants", "parent_map", "child_map", "group_map"}
_MAPS |= {"docs", "metrics", "groups", "functions", "semantic_models", "saved_queries"}
_TYPE_WORDS = {
    "string": "text",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "an object",
    "null": "null",
}
_JSON_TYPES = {str: "string", int: "number", float: "number", bool: "boolean", list: "array", dict: "object"}


def explain_fault(piece: Piece) -> str:
    """For a piece that fails the schema of the fields that we read."""
    import jsonschema

    problems: list[str] = []
    errors = jsonschema.Draft202012Validator(piece.rule.schema).iter_errors(piece.value)
    for error in islice(errors, _FAULTS_PER_PIECE):
        path = (*(piece.path if len(piece.path) < 2 else ()), *error.absolute_path)
        problems += _problems(path, error.validator, error.validator_value, error.instance)
    return _subject(piece) + ", ".join(list(dict.fromkeys(problems))[:_FAULTS_PER_PIECE])


def describe_drift(pieces: Iterable[Piece]) -> tuple[Drift, ...]:
    found: set[Drift] = set()
    explained: Counter[int] = Counter()
    for piece in pieces:
        explained[id(piece.rule)] += 1
        if explained[id(piece.rule)] <= _PIECES_PER_RULE:
            place = (*piece.path[:1], "*") if len(piece.path) > 1 else piece.path
            for error in _innermost(piece.rule.validator.iter_errors(piece.value)):
                found.update(_drift((*place, *error.instance_path), error))
    return tuple(sorted(found, key=lambda drift: (drift.field, drift.difference))[:_MAX_DRIFT])


def _subject(piece: Piece) -> str:
    if len(piece.path) < 2:
        return ""
    unique_id = piece.value.get("unique_id") if isinstance(piece.value, dict) else None
    if isinstance(piece.path[1], int):
        return f"{_dotted((unique_id,) if isinstance(unique_id, str) else piece.path)}: "
    return f"{_dotted(piece.path[1:])}: "


def _problems(path: Path, keyword: object, expected: Any, value: Any) -> list[str]:
    if keyword == "required":
        return [f"{_dotted((*path, name))} is missing" for name in expected if name not in value]
    wanted = " or ".join(_TYPE_WORDS[name] for name in expected if name != "null")
    return [f"{_dotted(path) or 'it'} should be {wanted} but is {_type_of(value)}"]


def _innermost(errors: Iterable[ValidationError]) -> Iterator[ValidationError]:
    """Under `anyOf`, the errors of the alternative that came closest."""
    for error in errors:
        branches = error.kind.context if isinstance(error.kind, ValidationErrorKind.AnyOf) else []
        near = [branch for branch in branches if not any(_is_wrong_type(each, error) for each in branch)]
        if near:
            closest = min(near, key=_distance)
            yield from _innermost(closest)
        else:
            yield error


def _distance(errors: list[ValidationError]) -> int:
    return sum(len(_drift((), error)) for error in errors)


def _is_wrong_type(inner: ValidationError, outer: ValidationError) -> bool:
    return isinstance(inner.kind, ValidationErrorKind.Type) and inner.instance_path == outer.instance_path


def _drift(path: Path, error: ValidationError) -> list[Drift]:
    kind = error.kind
    if isinstance(kind, ValidationErrorKind.AdditionalProperties):
        return [Drift(_pattern((*path, key)), "added key") for key in kind.unexpected]
    if isinstance(kind, ValidationErrorKind.Required):
        return [Drift(_pattern((*path, str(kind.property))), "missing")]
    if error.instance is None:
        return [Drift(_pattern(path), "null")]
    if isinstance(kind, ValidationErrorKind.Type | ValidationErrorKind.AnyOf):
        return [Drift(_pattern(path), "other type")]
    return [Drift(_pattern(path), "new value")]


def _pattern(path: Path) -> str:
    return _dotted(
        tuple("*" if isinstance(key, int) or parent in _MAPS else key for parent, key in pairwise(("", *path)))
    )


def _dotted(path: Path) -> str:
    return ".".join(str(key)[:_MAX_NAME_LENGTH] for key in path)


def _type_of(value: object) -> str:
    return _TYPE_WORDS[_JSON_TYPES.get(type(value), "null")]
