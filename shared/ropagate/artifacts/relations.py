"""What a node is called in the warehouse."""

import re

from ropagate.artifacts.documents import Json
from ropagate.artifacts.model import RelationName

_PART = r'"(?:[^"]|"")*"|`[^`]*`|\[[^\]]*\]|[\w$#@*-]+'
_PARTS = re.compile(_PART)
_NAME = re.compile(rf"(?:{_PART})(?:\.(?:{_PART})){{0,9}}")


def read_relations(raw: Json) -> tuple[RelationName, ...]:
    """First the name that compiled SQL uses, then any other that the node's fields spell."""
    spelled = _from_fields(raw)
    written = _parse(raw.get("relation_name") or "", spelled)
    if not written:
        return (spelled,)
    return (written,) if str(written).lower() == str(spelled).lower() else (written, spelled)


def external_location(raw: Json) -> str:
    """dbt-duckdb gives an external source a file's path or a function call where its name would be."""
    name: str = raw.get("relation_name") or ""
    return "" if _NAME.fullmatch(name) else name


def _from_fields(raw: Json) -> RelationName:
    config = (raw.get("config") or {}) if raw.get("resource_type") == "snapshot" else {}
    return RelationName(
        database=str(config.get("target_database") or raw.get("database") or ""),
        schema=str(config.get("target_schema") or raw.get("schema") or ""),
        identifier=raw.get("identifier") or raw.get("alias") or raw["name"],
    )


def _parse(name: str, spelled: RelationName) -> RelationName | None:
    if not _NAME.fullmatch(name):
        return None
    parts = [_unquote(part) for part in _PARTS.findall(name)]
    if len(parts) == 1 and name.startswith("`"):
        parts = parts[0].split(".")
    # Some adapters leave the database, or the schema too, out of their SQL.
    database = ".".join(parts[:-2]) or spelled.database
    return RelationName(database, parts[-2] if len(parts) > 1 else spelled.schema, parts[-1])


def _unquote(part: str) -> str:
    return part[1:-1].replace('""', '"') if part[0] in '"`[' else part
