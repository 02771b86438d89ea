"""How each warehouse spells the little SQL that ropagate writes. Names and values stay text in all of them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from textwrap import wrap

from ropagate.errors import UnusableInput
from ropagate.reports.escape import one_line

# Clients such as SnowSQL, sqlcmd and notebooks fill in variables even inside a string.
_SPECIAL = re.compile(r"['\\$&{]")


def _standard(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _postgres(text: str) -> str:
    """What a backslash means in a plain string depends on a setting."""
    return "E" + _standard(text.replace("\\", "\\\\")) if "\\" in text else _standard(text)


def _redshift(text: str) -> str:
    return _standard(text.replace("\\", "\\\\"))


def _trino(text: str) -> str:
    """The server takes a backslash as it is, but not every client does."""
    return " || chr(92) || ".join(map(_standard, text.split("\\")))


def _by_code(pattern: str) -> Callable[[str], str]:
    return lambda text: "'" + _SPECIAL.sub(lambda sign: pattern.format(ord(sign[0])), text) + "'"


def _tsql(text: str) -> str:
    return " + ".join(f"N{_standard(part)}" for part in re.split(r"(?<=\$)(?=\()", text))


@dataclass(frozen=True, slots=True)
class Dialect:
    name: str
    literal: Callable[[str], str] = _standard
    quotes: str = '""'
    text_type: str = "varchar"
    # A table for the person's keys, and the statements that make it. One that is not temporary is dropped at the end.
    scratch: str = "ropagate_subject"
    make_scratch: tuple[str, ...] = ("create or replace temporary table {name} ({columns})",)
    is_scratch_temporary: bool = True
    transaction: tuple[str, str] | None = ("begin transaction", "commit")

    def quoted(self, name: str) -> str:
        opening, closing = self.quotes[0], self.quotes[1]
        if self.name in ("bigquery", "clickhouse"):
            return opening + re.sub(r"[\\`]", r"\\\g<0>", name) + closing
        return opening + name.replace(closing, closing * 2) + closing

    def relation(self, parts: Sequence[str]) -> str:
        return ".".join(self.quoted(part) for part in parts if part)

    def as_text(self, column: str, *, may_be_bytes: bool = False) -> str:
        """One system's key may be a number and another's copy of it a string."""
        if self.name == "clickhouse":
            return f"toString({self.quoted(column)})"
        if self.name == "bigquery" and may_be_bytes:
            return f"nullif(format('%t', {self.quoted(column)}), 'NULL')"
        return f"cast({self.quoted(column)} as {self.text_type})"

    def number_as_text(self, column: str) -> str:
        """Without the zeros after the point, which these two warehouses leave out themselves."""
        if self.name in ("bigquery", "clickhouse"):
            return self.as_text(column)
        name = self.quoted(column)
        whole = f"cast(cast({name} as decimal(38, 0)) as {self.text_type})"
        # NaN equals its own floor, and cannot be cast.
        return f"case when {name} - floor({name}) = 0 then {whole} else {self.as_text(column)} end"

    def concatenated(self, texts: Sequence[str]) -> str:
        return "(" + (" + " if self.name == "tsql" else " || ").join(texts) + ")"


_CREATE = "create table {name} ({columns})"
_TEMPORARY = ("drop table if exists {name}", "create temporary table {name} ({columns})")
_LASTING = Dialect("", make_scratch=(_CREATE,), is_scratch_temporary=False, transaction=None)

DIALECTS = {
    each.name: each
    for each in (
        Dialect("duckdb"),
        Dialect("postgres", _postgres, text_type="text", scratch="pg_temp.ropagate_subject", make_scratch=_TEMPORARY),
        Dialect("redshift", _redshift, text_type="varchar(4096)", make_scratch=_TEMPORARY),
        Dialect("snowflake", _by_code("\\x{:02x}")),
        Dialect("bigquery", _by_code("\\x{:02x}"), "``", "string"),
        Dialect(
            "tsql", _tsql, "[]", "nvarchar(4000)", "#ropagate_subject", ("drop table if exists {name}", _CREATE),
            transaction=("set xact_abort on;\nbegin transaction", "commit"),
        ),
        replace(_LASTING, name="databricks", literal=_by_code("\\u{:04x}"), quotes="``", text_type="string"),
        replace(_LASTING, name="trino", literal=_trino),
        replace(
            _LASTING, name="clickhouse", literal=_by_code("\\x{:02x}"), quotes="``", text_type="String",
            make_scratch=(f"{_CREATE} engine = Memory",),
        ),
    )
}  # fmt: skip

_OF_ADAPTER = {
    **dict.fromkeys(("alloydb", "timescaledb"), "postgres"),
    **dict.fromkeys(("spark", "fabricspark", "glue"), "databricks"),
    **dict.fromkeys(("sqlserver", "fabric", "synapse"), "tsql"),
    **dict.fromkeys(("athena", "presto"), "trino"),
}


def dialect_of(adapter: str) -> Dialect:
    """A guess at how strings are escaped could turn a value into code."""
    if dialect := DIALECTS.get(_OF_ADAPTER.get(adapter, adapter)):
        return dialect
    raise UnusableInput(
        f'ropagate writes no SQL for the adapter "{one_line(adapter)}".',
        f"If the warehouse reads one of these, name it with --dialect: {', '.join(DIALECTS)}.",
    )


def comment(text: str, indent: int = 0) -> str:
    """With nothing that a client could take for the end of a statement, a variable or a template."""
    inert = re.sub(r"(?<=[$&{])(?=[\w({%#])", " ", one_line(text).replace(";", ",").replace("\\", "/"))
    first = "-- " + "  " * indent
    lines = wrap(
        inert,
        116,
        initial_indent=first,
        subsequent_indent=first + "  " * bool(indent),
        break_long_words=False,
        break_on_hyphens=False,
    )
    return "\n".join(lines)
