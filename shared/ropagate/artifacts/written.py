"""dbt's artifacts have no variables, and have a properties file only as one target rendered it. This notes both."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import msgspec

from ropagate.artifacts.decode import decode_text
from ropagate.artifacts.model import Written
from ropagate.digest import digest
from ropagate.errors import UnusableInput

WRITTEN_NAME = "ropagate_written.json"

_BY_TARGET = re.compile(r"\{[{%][^}]*\b(?:target|env_var)\b")
_SECTIONS = ("models", "seeds", "snapshots", "sources", "exposures")
# These cannot name a column, a table or a grantee, and seldom pick a branch.
_NUMBER_OR_DATE = re.compile(r"[\d\s:.+-]*")
# Aliases can make a small file stand for a very large one.
_MOST_VALUES = 200_000


def note_written(settings: bytes, properties: Iterable[bytes] | None) -> bytes:
    """From dbt_project.yml and the project's other YAML files, if those are at hand."""
    by_target: dict[str, dict[str, str]] = {}
    for data in properties or ():
        if b"{" in data and (b"target" in data or b"env_var" in data):
            for name, entry in _entries(_parsed(data)):
                if found := {keys: digest(text)[:16] for keys, text in _values(entry) if _BY_TARGET.search(text)}:
                    by_target[name] = found
    variables: dict[str, list[tuple[str, str]]] = {}
    for keys, text in _values(_parsed(settings).get("vars")):
        # A variable may stand under a package's name.
        for name in keys.split("/")[:2] if not _NUMBER_OR_DATE.fullmatch(text) else ():
            variables.setdefault(name, []).append((keys, text))
    noted = {
        name: (digest(values)[:16], any(_BY_TARGET.search(text) for _, text in values))
        for name, values in variables.items()
    }
    return msgspec.json.encode(Written(noted, None if properties is None else by_target), order="sorted")


def read_written(files: Mapping[str, bytes]) -> Written | None:
    name = next((each for each in (WRITTEN_NAME, f"{WRITTEN_NAME}.gz") if each in files), None)
    try:
        return msgspec.json.decode(decode_text(files[name], name), type=Written) if name else None
    except msgspec.DecodeError:
        raise UnusableInput(f"{name} is damaged.", "Delete it, or write it again with `ropagate compile`.") from None


def _parsed(data: bytes) -> dict[str, Any]:
    """A file that is not YAML is none of dbt's, or dbt would have refused it."""
    import yaml

    try:
        found = yaml.load(data, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}


def _entries(document: Mapping[str, Any]) -> Iterator[tuple[str, Mapping[str, Any]]]:
    for section in _SECTIONS:
        for entry in _named(document.get(section)):
            yield f"{section}/{entry['name']}", {key: value for key, value in entry.items() if key != "tables"}
            yield from ((f"{section}/{entry['name']}.{table['name']}", table) for table in _named(entry.get("tables")))


def _named(listed: object) -> list[dict[str, Any]]:
    return [each for each in listed if isinstance(each, dict) and "name" in each] if isinstance(listed, list) else []


def _values(tree: object) -> list[tuple[str, str]]:
    """Each text, after the keys that lead to it. An item of a list goes by its name, if it has one."""
    found: dict[str, list[str]] = {}
    pending: list[tuple[tuple[str, ...], object]] = [((), tree)]
    for _ in range(_MOST_VALUES):
        if not pending:
            return [(keys, "\n".join(texts)) for keys, texts in sorted(found.items())]
        keys, value = pending.pop()
        if isinstance(value, dict):
            pending += [((*keys, str(key)), each) for key, each in value.items()]
        elif isinstance(value, list):
            pending += [((*keys, str(each["name"])) if _named([each]) else keys, each) for each in value]
        elif isinstance(value, str):
            found.setdefault("/".join(keys), []).append(value)
    raise UnusableInput(f"An entry of the project's YAML has over {_MOST_VALUES:,} values.", "Use fewer aliases in it.")
