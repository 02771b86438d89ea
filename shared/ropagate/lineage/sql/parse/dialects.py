"""How each warehouse reads names."""

from collections.abc import Callable
from dataclasses import dataclass

from sqlglot import exp


@dataclass(frozen=True, slots=True)
class Grammar:
    dialect: str
    # What becomes of a name without quotes.
    fold: Callable[[str], str] = str
    case_sensitive: bool = False
    # select a + 1 as b, b * 2
    lateral_aliases: bool = False
    # select to_json(t) from t
    whole_rows: bool = False
    # select address.city from t
    dotted_fields: bool = True
    # A CTE can read itself without the word RECURSIVE.
    implicit_recursion: bool = False

    def spell(self, name: exp.Expr) -> str:
        """The name as the warehouse stores it."""
        args = name.args
        return self.fold(args["this"]) if type(name) is exp.Identifier and not args.get("quoted") else name.name

    def alias_key(self, spelled: str) -> str:
        return spelled if self.case_sensitive else spelled.lower()

    def key(self, name: exp.Expr) -> str:
        return self.spell(name) if self.case_sensitive else name.name.lower()


_POSTGRES = Grammar("postgres", str.lower, case_sensitive=True, whole_rows=True, dotted_fields=False)
_SPARK = Grammar("databricks", lateral_aliases=True)
_TRINO = Grammar("trino", str.lower)
_TSQL = Grammar("tsql", dotted_fields=False, implicit_recursion=True)

GRAMMARS = {
    "alloydb": _POSTGRES,
    "athena": _TRINO,
    "bigquery": Grammar("bigquery", whole_rows=True),
    "clickhouse": Grammar("clickhouse", case_sensitive=True, lateral_aliases=True),
    "databricks": _SPARK,
    "duckdb": Grammar("duckdb", lateral_aliases=True, whole_rows=True),
    "fabric": _TSQL,
    "fabricspark": _SPARK,
    "glue": _SPARK,
    "postgres": _POSTGRES,
    "presto": _TRINO,
    "redshift": Grammar("redshift", str.lower, lateral_aliases=True),
    "snowflake": Grammar(
        "snowflake", str.upper, case_sensitive=True, lateral_aliases=True, dotted_fields=False, implicit_recursion=True
    ),
    "spark": _SPARK,
    "sqlserver": _TSQL,
    "synapse": _TSQL,
    "timescaledb": _POSTGRES,
    "trino": _TRINO,
}

_ONLY_PARSED = "doris dremio exasol hive materialize mysql oracle risingwave singlestore sqlite starrocks teradata"


def grammar_of(adapter: str) -> Grammar:
    """An unknown adapter gets rules under which a name may mean anything that it means somewhere."""
    dialect = adapter if adapter in _ONLY_PARSED.split() else ""
    return GRAMMARS.get(adapter) or Grammar(dialect, lateral_aliases=True, whole_rows=True, implicit_recursion=True)
