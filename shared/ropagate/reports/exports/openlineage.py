"""OpenLineage events, one on each line: a table's columns, their lineage, and tags for their personal data."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from ropagate import __version__
from ropagate.lineage.model import UNLISTED, Input, Transform
from ropagate.privacy.model import Table
from ropagate.reports.exports.model import Exported, ExportInput, forms_by_category

Json = dict[str, Any]

_SPEC = "https://openlineage.io/spec"
_PRODUCER = f"urn:ropagate:{__version__}"
_CLAUSES = {"join": "JOIN", "group by": "GROUP_BY", "distinct": "GROUP_BY", "order by": "SORT"}


def export(given: ExportInput) -> Exported:
    events = _Events(given)
    tables = (table for table in given.analysis.tables.values() if table.relation)
    return Exported("".join(json.dumps(events.event(table)) + "\n" for table in tables))


class _Events:
    def __init__(self, given: ExportInput) -> None:
        self._tables, self._relations = given.analysis.tables, given.lineage.relations
        self._project, self._namespace = given.analysis.project, given.namespace or given.adapter
        self._time = given.manifest["metadata"].get("generated_at") or "1970-01-01T00:00:00Z"

    def event(self, table: Table) -> Json:
        dataset = self._name(table.unique_id) | {"facets": dict(self._facets(table))}
        if table.is_external and not table.reads:
            return self._envelope("DatasetEvent") | {"dataset": dataset}
        return self._envelope("JobEvent") | {
            "job": {"namespace": self._project, "name": table.unique_id},
            "inputs": [self._name(node) for node in sorted(self._parents(table.unique_id))],
            "outputs": [dataset],
        }

    def _envelope(self, kind: str) -> Json:
        schema = f"{_SPEC}/2-0-2/OpenLineage.json#/$defs/{kind}"
        return {"eventTime": self._time, "producer": _PRODUCER, "schemaURL": schema}

    def _name(self, node: str) -> Json:
        return {"namespace": self._namespace, "name": self._tables[node].relation}

    def _facets(self, table: Table) -> Iterator[tuple[str, Json]]:
        columns = [column for column in table.columns.values() if column.name != UNLISTED]
        fields = [{"name": each.name} | ({"type": each.data_type} if each.data_type else {}) for each in columns]
        yield "schema", _facet("1-2-0", "SchemaDatasetFacet", fields=fields)
        tags = [_tag("gdpr_shaped_by", category) for category in table.shaped_by]
        for column in table.columns.values():
            field = {} if column.name == UNLISTED else {"field": column.name}
            for category, form in forms_by_category(column).items():
                tags += [_tag("gdpr_category", category) | field, _tag(f"gdpr_form_{category}", form) | field]
        yield "tags", _facet("1-0-0", "TagsDatasetFacet", tags=tags)
        if table.reads:
            lineage = {
                column.name: {
                    "inputFields": self._fields((each, _direct(each)) for each in self._stored(column.inputs))
                }
                for column in self._relations[table.unique_id].columns
                if column.name != UNLISTED
            }
            rows = self._fields(self._conditions(table.unique_id))
            yield "columnLineage", _facet("1-2-0", "ColumnLineageDatasetFacet", fields=lineage, dataset=rows)

    def _inlined(self, node: str) -> list[str]:
        """The node and its ephemeral ancestors, which are no datasets."""
        nodes = [node]
        for each in nodes:
            nodes += [
                read for read in self._tables[each].reads if self._tables[read].is_ephemeral and read not in nodes
            ]
        return nodes

    def _parents(self, node: str) -> set[str]:
        reads = {read for each in self._inlined(node) for read in self._tables[each].reads}
        return {read for read in reads if self._tables[read].relation}

    def _stored(self, routes: Iterable[Input]) -> set[Input]:
        found, pending = set(), [Input(r.node, r.column, r.transform, groupings=r.groupings) for r in routes]
        while pending:
            if (route := pending.pop()) not in found:
                found.add(route)
                pending += self._behind(route) if self._tables[route.node].is_ephemeral else ()
        return {route for route in found if self._tables[route.node].relation and route.column != UNLISTED}

    def _behind(self, route: Input) -> Iterator[Input]:
        columns = {column.name: column for column in self._relations[route.node].columns}
        column = columns.get(route.column) or columns.get(UNLISTED)
        for each in column.inputs if column else ():
            name = route.column if each.column == UNLISTED and each.transform <= Transform.CARRIED else each.column
            yield Input(
                each.node, name, max(each.transform, route.transform), groupings=each.groupings or route.groupings
            )

    def _conditions(self, node: str) -> Iterator[tuple[Input, Json]]:
        for condition in (condition for each in self._inlined(node) for condition in self._relations[each].conditions):
            how = {"type": "INDIRECT", "subtype": _CLAUSES.get(condition.clause, "FILTER")}
            yield from ((route, how) for route in self._stored(condition.inputs))

    def _fields(self, routes: Iterable[tuple[Input, Json]]) -> list[Json]:
        ways: dict[tuple[str, str], dict[str, Json]] = {}
        for route, how in routes:
            ways.setdefault((route.node, route.column), {})[str(how)] = how
        return [
            self._name(node) | {"field": column, "transformations": [hows[key] for key in sorted(hows)]}
            for (node, column), hows in sorted(ways.items())
        ]


def _direct(route: Input) -> Json:
    subtype = (
        "AGGREGATION" if route.groupings else "IDENTITY" if route.transform <= Transform.CARRIED else "TRANSFORMATION"
    )
    note = {"description": "Not traced, so assumed."} if route.transform is Transform.UNTRACED else {}
    return {"type": "DIRECT", "subtype": subtype, "masking": route.transform is Transform.DIGESTED} | note


def _facet(version: str, name: str, **content: object) -> Json:
    return {"_producer": _PRODUCER, "_schemaURL": f"{_SPEC}/facets/{version}/{name}.json#/$defs/{name}", **content}


def _tag(key: str, value: str) -> Json:
    return {"key": key, "value": value, "source": "ropagate"}
