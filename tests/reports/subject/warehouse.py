"""A DuckDB warehouse that is built from a test project's own SQL, and the scripts run against it."""

from collections import Counter

import duckdb

from ropagate.privacy.analyse import Analyser
from ropagate.privacy.flows.tracing import trace_marks
from ropagate.privacy.handles.attach import with_handles
from ropagate.privacy.policy.bundle import read_bundle
from ropagate.reports.left_behind import as_stored, left_behind, with_history
from ropagate.reports.subject.plan import plan_request
from ropagate.reports.subject.scripts import SCRIPTS
from ropagate.review.flow_status import FlowStatuses
from tests.projects import DbtProject


def located(project):
    tracing = trace_marks(project.project(), read_bundle(project.files()))
    return with_handles(Analyser(tracing).analysis, tracing)


def statuses_of(project, earlier=None):
    """`earlier` is a located analysis."""
    now = located(project)
    if earlier is None:
        return FlowStatuses(as_stored(now))
    return FlowStatuses(as_stored(with_history(earlier, now), left_behind((), earlier, now)))


def script_of(project, kind, *by, earlier=None, dialect=""):
    return SCRIPTS[kind](plan_request(statuses_of(project, earlier), by, dialect))


class Warehouse(DbtProject):
    def __init__(self, *, with_catalog=True):
        super().__init__()
        self.with_catalog = with_catalog
        self.db = duckdb.connect(config={"threads": 1})
        self.db.execute("attach ':memory:' as warehouse")
        self.db.execute("create schema warehouse.raw; create schema warehouse.analytics")

    def table(self, name, columns, *rows, system="raw"):
        """`columns` is like "id, email:email", with each category after its column."""
        marks = {each.partition(":")[0]: each.partition(":")[2] or None for each in columns.split(", ")}
        identity = {"source_name": system, "unique_id": f"source.shop.{system}.{name}"}
        self.source(name, marks, catalog=self.with_catalog, **identity)
        kinds = ["int" if any(type(row[at]) is int for row in rows) else "text" for at in range(len(marks))]
        typed = ", ".join(f'"{column}" {kind}' for column, kind in zip(marks, kinds, strict=True))
        values = ", ".join([f"({', '.join('?' * len(marks))})"] * len(rows))
        self.db.execute(f"create table warehouse.raw.{name} ({typed})")
        self.db.execute(f"insert into warehouse.raw.{name} values {values}", [value for row in rows for value in row])
        return self

    def refers(self, table, column, target, field="id"):
        name = f"relationships_{table}_{column}"
        self.model(name, f"select 1 from {{{table}}}, {{{target}}}", kind="test")
        self.nodes[name] |= {
            "attached_node": self.nodes[table]["unique_id"],
            "column_name": column,
            "test_metadata": {"name": "relationships", "kwargs": {"column_name": column, "field": field}},
        }
        return self

    def unique(self, table, *columns):
        name = f"unique_{table}_{'_'.join(columns)}"
        self.model(name, f"select 1 from {{{table}}}", kind="test")
        test = {"name": "unique_combination_of_columns", "kwargs": {"combination_of_columns": list(columns)}}
        self.nodes[name] |= {"attached_node": self.nodes[table]["unique_id"], "test_metadata": test}
        return self

    def constrained(self, table, **rule):
        self.nodes[table].setdefault("constraints", []).append(rule)
        return self

    def build(self):
        """As dbt does: what outlives a rebuild only ever gains rows."""
        stored = {name for (name,) in self.db.execute("select table_name from duckdb_tables()").fetchall()}
        for name, node in self._built().items():
            relation, sql, kind = node["relation_name"], node["compiled_code"], node["config"]["materialized"]
            if kind in ("incremental", "snapshot") and name in stored:
                self.db.execute(f"insert into {relation} select * from ({sql}) except select * from {relation}")
            else:
                self.db.execute(f"create or replace {'view' if kind == 'view' else 'table'} {relation} as {sql}")
            if self.with_catalog and kind != "test":
                self.listed(name, {row[0]: row[1] for row in self.db.execute(f"describe {relation}").fetchall()})
        return self

    def _built(self):
        configs = {name: node["config"] for name, node in self.nodes.items() if "compiled_code" in node}
        return {
            name: self.nodes[name]
            for name, config in configs.items()
            if config["materialized"] not in ("ephemeral", "test") or config.get("store_failures")
        }

    def contents(self, column="*"):
        listed = "select schema_name, table_name from duckdb_tables() where database_name = 'warehouse'"
        tables = self.db.execute(listed).fetchall()
        return {
            name: Counter(self.db.execute(f"select {column} from warehouse.{schema}.{name}").fetchall())
            for schema, name in tables
        }

    def erase(self, *by, earlier=None):
        """The rows that went from each table. `script` and `left` keep the text and its last result."""
        before, self.script = self.contents(), script_of(self, "erase", *by, earlier=earlier)
        self.left = self.db.execute(self.script).fetchall()
        after = self.contents()
        return {name: sorted(gone, key=str) for name in before if (gone := before[name] - after[name])}

    def access(self, *by, earlier=None):
        self.script, found = script_of(self, "access", *by, earlier=earlier), {}
        for statement in self.db.extract_statements(self.script):
            rows = self.db.execute(statement).fetchall()
            if statement.type == duckdb.StatementType.SELECT and rows:
                found[rows[0][0]] = [row[1:] for row in rows]
        return found

    @property
    def comments(self):
        return " ".join(line.lstrip("- ") for line in self.script.splitlines() if line.startswith("--"))
