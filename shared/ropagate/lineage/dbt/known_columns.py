"""The columns that the catalog and the YAML give a node."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from ropagate.artifacts.model import Node, Project
from ropagate.lineage.model import UNLISTED, Column, Field
from ropagate.lineage.sql.expression.structs import MORE_FIELDS
from ropagate.lineage.sql.expression.types import read_type


class Listing(NamedTuple):
    """Names, each with its type or an empty string."""

    # In the table's order. Empty if the catalog does not have the node.
    catalog: Sequence[tuple[str, str]]
    documented: Sequence[tuple[str, str]]

    def columns(self, dialect: str) -> list[Column]:
        """The catalog's columns, then any others, whose places are not known. None has inputs."""
        columns: dict[str, Column] = {}
        top_level = {name.lower() for name, _ in self.catalog}
        for name, data_type in self.catalog:
            if "." not in name or name.partition(".")[0].lower() not in top_level:  # BigQuery lists fields too
                fields, depth = read_type(data_type, dialect)
                columns[name] = Column(name, fields=fields, depth=depth)
        spelled = {name.lower(): name for name in columns}
        nested = [entry for entry in self.catalog if entry[0] not in columns]
        for written, data_type in (*nested, *self.documented):
            name = _unquoted(written)
            if name.lower() not in spelled and name != UNLISTED:
                head, *path = name.split(".") if name == written else [name]
                head = spelled.setdefault(head.lower(), head)
                columns[head] = _with_path(columns.get(head), head, path, read_type(data_type, dialect))
        return list(columns.values())


def _with_path(column: Column | None, name: str, path: Sequence[str], layout: tuple[tuple[Field, ...], int]) -> Column:
    if not path:
        return Column(name, fields=layout[0], depth=layout[1], is_loose=True)
    known = column or Column(name, is_loose=True)
    return Column(name, fields=_with_field(known.fields, path), depth=known.depth, is_loose=known.is_loose)


def _with_field(fields: tuple[Field, ...], path: Sequence[str]) -> tuple[Field, ...]:
    if not path:
        return fields
    name = path[0].lower()
    if any(field.name == name for field in fields):
        return tuple(f._replace(fields=_with_field(f.fields, path[1:])) if f.name == name else f for f in fields)
    return (*[field for field in fields if field != MORE_FIELDS], Field(name, _with_field((), path[1:])), MORE_FIELDS)


def listing_of(node: Node, project: Project, known_columns: Mapping[str, Collection[str]]) -> Listing:
    entry = project.catalog.get(node.unique_id)
    documented = [(_unquoted(column.name), column.data_type) for column in node.columns]
    # These are whole columns, so quotes keep a dot in one from being read as a step into a field.
    documented += [(f'"{name}"', "") for name in sorted(known_columns.get(node.unique_id, ()))]
    return Listing(list(entry.columns.items()) if entry else [], documented)


def _unquoted(name: str) -> str:
    return name[1:-1] if len(name) > 2 and name[0] + name[-1] in ('""', "``", "[]") else name
