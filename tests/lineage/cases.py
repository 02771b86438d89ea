"""Reads the SQL fixtures, whose format docs/contributing.md gives, and follows lineage back to the sources."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ropagate.lineage.model import UNLISTED, Transform
from ropagate.lineage.trace import trace_project
from tests.projects import DbtProject

FIXTURES = Path(__file__).with_name("fixtures")

SOURCES = {
    "users": ["uid", "email", "name", "phone", "born", "illness", "tier", "points", "boss"],
    "sales": ["sid", "buyer", "total", "state", "street"],
    "visits": ["vid", "visitor", "page", "ip", "doc", "mails", "tags", "home", "pets"],
}
NESTED_TYPES = {
    "mails": "array<string>",
    "tags": "array<string>",
    "home": "struct<city string, zip string>",
    "pets": "array<struct<nick string, legs int>>",
}
# Without a catalog, only these are known to exist.
DOCUMENTED = {"email", "name", "phone", "born", "illness", "street", "ip", "doc", "mails", "home", "pets"}

WHOLE, COMPUTED, DIGESTED, AGGREGATED, UNTRACED = "", "~", "#", "%", "?"
_SIGNS = {Transform.DIGESTED: DIGESTED, Transform.UNTRACED: UNTRACED}
_SIGNS |= dict.fromkeys((Transform.COMPUTED, Transform.DECRYPTED), COMPUTED)
_EXPOSURE = [UNTRACED, WHOLE, COMPUTED, DIGESTED, AGGREGATED]


@dataclass(frozen=True)
class Case:
    adapter: str
    title: str
    model: str
    upstream: dict
    sql: str
    columns: dict
    rows: frozenset

    def __str__(self):
        return f"{self.adapter}: {self.title}"


def read_cases():
    return [
        _case(path.stem, f"case_{number}", text)
        for path in sorted(FIXTURES.glob("*.sql"))
        for number, text in enumerate(re.split(r"^-- # ", path.read_text(), flags=re.MULTILINE)[1:])
    ]


def _case(adapter, model, text):
    title, _, body = text.partition("\n")
    answers = " ; ".join(re.findall(r"^-- => (.*)$", body, flags=re.MULTILINE)).split(";")
    columns = {name.strip().lower(): set(origins.split()) for name, _, origins in (a.partition("<-") for a in answers)}
    body = re.sub(r"^-- => .*$", "", body, flags=re.MULTILINE)
    *pieces, sql = re.split(r"^-- above is (\w+)$", body, flags=re.MULTILINE)
    upstream = dict(zip(pieces[1::2], pieces[::2], strict=True))
    rows = frozenset(columns.pop("(rows)", ()))
    return Case(adapter, title, model, upstream, sql, columns, rows)


def with_sources(adapter="duckdb", *, catalog=True):
    project = DbtProject(adapter)
    for table, columns in SOURCES.items():
        project.source(table, {name: None for name in columns if name in DOCUMENTED}, catalog=False)
        if catalog:
            project.listed(table, {name: NESTED_TYPES.get(name, "text") for name in columns})
    return project


@cache
def traced(adapter, catalog):
    project = with_sources(adapter, catalog=catalog)
    for case in read_cases():
        if case.adapter == adapter:
            for name, sql in [*case.upstream.items(), (None, case.sql)]:
                for parent in case.upstream:
                    sql = sql.replace(f"{{{parent}}}", f"{{{case.model}_{parent}}}")
                project.model(f"{case.model}_{name}" if name else case.model, sql.strip())
    return trace_project(project.project())


def origins(lineage, inputs, path=()):
    """Each source column or field that the inputs lead back to, with the sign of its most exposed route."""
    found = {}
    for name, sign in _routes(lineage, inputs, path):
        found[name] = min(sign, found.get(name, AGGREGATED), key=_EXPOSURE.index)
    return {sign + name for name, sign in found.items()}


def _routes(lineage, inputs, path):
    for route in inputs:
        shared = min(len(path), len(route.into))
        if path[:shared] != route.into[:shared]:
            continue
        field = route.field + (path[shared:] if route.transform <= Transform.CARRIED else ())
        sign = AGGREGATED if route.groupings else _SIGNS.get(route.transform, WHOLE)
        if route.node.startswith("source."):
            yield ".".join((route.column.lower(), *field)), sign
        else:
            for name, earlier in _routes(lineage, column_of(lineage.relations[route.node], route.column).inputs, field):
                yield name, UNTRACED if UNTRACED in (sign, earlier) else max(sign, earlier, key=_EXPOSURE.index)


def column_of(relation, name):
    columns = {column.name.lower(): column for column in relation.columns} | {c.name: c for c in relation.columns}
    return columns.get(name) or columns.get(name.lower()) or columns[UNLISTED]


def shaping(lineage, node):
    """The source columns that pick the node's rows, there or above."""
    relation = lineage.relations[node]
    own = {bare(name) for term in relation.conditions for name in origins(lineage, term.inputs)}
    return own.union(*[shaping(lineage, parent) for parent in relation.reads if parent != node])


def bare(origin):
    return origin.lstrip("~#%?").partition(".")[0]
