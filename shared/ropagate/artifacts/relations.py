"""What a node is called in the warehouse."""

import re
from collections import Counter
from dataclasses import astuple

from ropagate.artifacts.documents import Json
from ropagate.artifacts.model import RelationName

_PART = r'"(?:[^"]|"")*"|`[^`]*`|\[[^\]]*\]|[\w$#@*-]+'
_PARTS = re.compile(_PART)
_NAME = re.compile(rf"(?:{_PART})(?:\.(?:{_PART})){{0,9}}")
_THREE_PARTS = re.compile(r"""(["`]?)(\w+)\1\.\1(\w+)\1\.\1(\w+)\1""")


def read_relations(raw: Json) -> tuple[RelationName, ...]:
    """First the name that compiled SQL uses, then any other that the node's fields spell."""
    spelled = _from_fields(raw)
    name = raw.get("relation_name") or ""
    usual = _THREE_PARTS.fullmatch(name)
    if usual and usual.groups()[1:] == (spelled.database, spelled.schema, spelled.identifier):
        return (spelled,)
    written = _parse(name, spelled)
    if not written:
        return (spelled,)
    return (written,) if str(written).lower() == str(spelled).lower() else (written, spelled)


class ExternalSources:
    """dbt-duckdb compiles an external source to a file's path, or a call such as `read_csv(...)`, not to a name."""

    def __init__(self, manifest: Json) -> None:
        external = [raw for raw in manifest["sources"].values() if not _NAME.fullmatch(raw.get("relation_name") or "_")]
        shared = Counter(raw["relation_name"] for raw in external)
        # A location of two sources could be either, and is left for lineage to report as a blind spot.
        self._names = {raw["relation_name"]: _quoted(raw) for raw in external if shared[raw["relation_name"]] == 1}
        locations = "|".join(map(re.escape, sorted(self._names, key=len, reverse=True)))
        self._reading = re.compile(rf"(\b(?i:from|join)\s+)({locations})")

    def named_in(self, sql: str | None) -> str | None:
        """The SQL with each source's name in place of its location."""
        if not sql or not self._names:
            return sql
        return self._reading.sub(lambda found: found[1] + self._names[found[2]], sql)


def _quoted(raw: Json) -> str:
    parts = astuple(_from_fields(raw))
    return ".".join('"' + part.replace('"', '""') + '"' for part in parts if part)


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
