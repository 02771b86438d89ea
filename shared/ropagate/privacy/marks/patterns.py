"""Finds the columns that a policy's pattern speaks of."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property

from ropagate.artifacts.model import Project
from ropagate.lineage.model import UNLISTED, ColumnRef
from ropagate.privacy.policy.globs import glob, is_glob
from ropagate.privacy.spelling import readings, unquoted


class KnownColumns:
    """Every known column: documented, in the catalog, or found by tracing. Keys are in lower case."""

    def __init__(self, project: Project, more_columns: Mapping[str, Collection[str]]) -> None:
        self._project = project
        self._more_columns = more_columns
        self._nodes = [node for node in project.nodes.values() if node.holds_data]
        self._columns: dict[str, dict[str, str]] = {}

    def matching(self, pattern: str) -> set[ColumnRef]:
        """Any dot may be the one between table and column, since both can have dots of their own."""
        pattern = pattern.strip()
        keys = filter(glob(pattern), self._by_column) if is_glob(pattern) else [pattern.lower()]
        found = {ColumnRef(uid, self._of(uid)[key]) for key in keys for uid in self._by_column.get(key, ())}
        dots = [index for index, char in enumerate(pattern) if char == "."]
        for dot in dots[:8]:
            found.update(self._in_tables(pattern[:dot], pattern[dot + 1 :], may_be_unlisted=not found))
        return found

    def column(self, unique_id: str, name: str) -> ColumnRef | None:
        """Without a catalog entry nothing shows that a column is absent, so it is taken to be there."""
        columns = self._of(unique_id)
        if known := columns.get(name.lower()) or columns.get(unquoted(name).lower()):
            return ColumnRef(unique_id, known)
        is_field = any(column.lower() in columns for column, _ in readings(unquoted(name)))
        return ColumnRef(unique_id, name) if is_field or unique_id not in self._project.catalog else None

    def _in_tables(self, table: str, column: str, *, may_be_unlisted: bool) -> Iterator[ColumnRef]:
        names = filter(glob(table), self._by_table) if is_glob(table) else [table.lower()]
        for unique_id in {unique_id for name in names for unique_id in self._by_table.get(name, ())}:
            columns = self._of(unique_id)
            if is_glob(column):
                yield from (ColumnRef(unique_id, columns[key]) for key in filter(glob(column), columns))
            elif column.lower() in columns:
                yield ColumnRef(unique_id, columns[column.lower()])
            elif may_be_unlisted and not is_glob(table) and (found := self.column(unique_id, column)):
                yield found

    def _of(self, unique_id: str) -> dict[str, str]:
        if unique_id not in self._columns:
            entry = self._project.catalog.get(unique_id)
            names = (
                *self._more_columns.get(unique_id, ()),
                *(entry.columns if entry else ()),
                *(column.name for column in self._project.nodes[unique_id].columns),
            )
            self._columns[unique_id] = {name.lower(): name for name in names if name != UNLISTED}
        return self._columns[unique_id]

    @cached_property
    def _by_column(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for node in self._nodes:
            for key in self._of(node.unique_id):
                index[key].append(node.unique_id)
        return index

    @cached_property
    def _by_table(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for node in self._nodes:
            for name in {node.name.lower(), node.label.lower()}:
                index[name].append(node.unique_id)
        return index
