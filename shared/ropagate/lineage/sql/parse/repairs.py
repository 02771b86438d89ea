"""Rewrites valid SQL that the parser refuses into SQL with the same lineage."""

import re
from collections.abc import Callable, Sequence

from ropagate.lineage.sql.parse import call_repairs, clause_repairs, star_repairs
from ropagate.lineage.sql.parse.tokens import Repair, Word, levels, place_of, split, start_of, text_of

_LOOKAHEAD = 8


def repair(words: list[Word], dialect: str) -> None:
    rules = (*_REPAIRS.get(dialect, ()), _using_alias, _row_pattern_subsets, *call_repairs.COMMON)
    for level in levels(words):
        _ordered_pivot(level)
        for rule in rules:
            _apply(rule, level)
        for rewrite in _REWRITES.get(dialect, ()):
            rewrite(level)
    if dialect == "snowflake":
        _chained_statements(words)


def _apply(rule: Repair, words: list[Word]) -> None:
    keys = [word.key for word in words] + [""] * _LOOKAHEAD
    for place in reversed(range(len(words))):
        if found := rule(words[place : place + _LOOKAHEAD], keys[place : place + _LOOKAHEAD]):
            words[place : place + found[0]] = [Word(found[1])]
            keys[place : place + found[0]] = [""]


def _using_alias(words: Sequence[Word], keys: Sequence[str]) -> tuple[int, str] | None:
    """join b using (x) as j"""
    return (4, text_of(words[:2])) if keys[:3] == ["USING", "(", "AS"] and keys[3] != "(" else None


def _row_pattern_subsets(words: Sequence[Word], keys: Sequence[str]) -> tuple[int, str] | None:
    """match_recognize (... subset u = (a, b) define ... options (...))"""
    if keys[:2] != ["MATCH_RECOGNIZE", "("]:
        return None
    inside = words[1].inside
    subset, define = place_of(inside, "SUBSET"), place_of(inside, "DEFINE")
    options = define + place_of(inside[define:], "OPTIONS")
    return 2, f"match_recognize ({text_of(inside[: min(subset, define)])} {text_of(inside[define:options])})"


def _xml_namespaces(words: Sequence[Word], keys: Sequence[str]) -> tuple[int, str] | None:
    if keys[:3] != ["WITH", "XMLNAMESPACES", "("]:
        return None
    return (4, "with") if keys[3] == "," else (3, "")


def _ordered_pivot(words: list[Word]) -> None:
    """DuckDB's PIVOT statement with ORDER BY or LIMIT."""
    start, end = place_of(words, "PIVOT", "UNPIVOT"), place_of(words, "ORDER BY", "LIMIT")
    if start < end < len(words) and place_of(words, "SELECT", "FROM") > end:
        words[start:end] = [Word(f"select * from ({text_of(words[start:end])})")]


def _chained_statements(words: list[Word]) -> None:
    """Snowflake's `select ... ->> select ... from $1`, where $1 is the result before."""
    results: list[str] = []
    for statement in split([word for word in words if word.key != ";"], "->>"):
        for level in levels(statement):
            for place in reversed(range(1, len(level) - 1)):
                before, sign, number = (word.key for word in level[place - 1 : place + 2])
                if (
                    before in ("FROM", "JOIN")
                    and sign == "$"
                    and number.isdecimal()
                    and 0 < int(number) <= len(results)
                ):
                    level[place : place + 2] = [Word(f"({results[-int(number)]})")]
        results.append(text_of(statement))
    words[:] = [Word(results[-1])] if len(results) > 1 else words


def _privacy_clause(words: Sequence[Word], keys: Sequence[str]) -> tuple[int, str] | None:
    """SELECT WITH DIFFERENTIAL_PRIVACY OPTIONS (...)"""
    if keys[0] != "WITH" or keys[1] not in ("DIFFERENTIAL_PRIVACY", "AGGREGATION_THRESHOLD", "ANONYMIZATION"):
        return None
    return 4 if keys[2] == "OPTIONS" else 2, ""


def _bare_array_offsets(words: list[Word]) -> None:
    """BigQuery's `from t, t.items as item with offset`, which the parser only takes with UNNEST."""
    for end in reversed(range(len(words) - 1)):
        if words[end].key == "WITH" and words[end + 1].key == "OFFSET":
            start = start_of(words, end, ",", "JOIN", "FROM")
            last = start
            while last + 2 < end and words[last + 1].key == ".":
                last += 2
            if words[start].key != "UNNEST":
                words[start : last + 1] = [Word(f"unnest({text_of(words[start : last + 1])})")]


def _with_offset(words: Sequence[Word], keys: Sequence[str]) -> tuple[int, str] | None:
    """Redshift's unnest(a) with offset as t(x, n)"""
    return (4, f"{text_of(words[:2])} with ordinality") if keys[:4] == ["UNNEST", "(", "WITH", "OFFSET"] else None


def _without(*phrase: str) -> Repair:
    """For a phrase that does nothing to the data."""
    return lambda words, keys: (len(phrase), "") if tuple(keys[: len(phrase)]) == phrase else None


def _normalized(words: Sequence[Word], keys: Sequence[str]) -> tuple[int, str] | None:
    """x is not nfc normalized"""
    end = place_of(words[:4], "NORMALIZED")
    return (end + 1, "is null") if keys[0] == "IS" and keys[end] == "NORMALIZED" else None


def _keyword_alias(words: Sequence[Word], keys: Sequence[str]) -> tuple[int, str] | None:
    """Postgres takes any word after AS."""
    is_alias = keys[0] == "AS" and keys[1] in ("FROM", "SELECT", "WHERE", "TABLE") and keys[2] in (",", "FROM")
    return (2, f'as "{keys[1].lower()}"') if is_alias else None


def _unicode_name(words: Sequence[Word], keys: Sequence[str]) -> tuple[int, str] | None:
    """Postgres's U&"caf\\00E9" [UESCAPE '\\'], which the parser takes for a bitwise AND."""
    if keys[:2] != ["U", "&"] or not keys[2].startswith('"') or words[1].space or words[2].space:
        return None
    length, sign = (5, words[4].text.strip("'")) if keys[3] == "UESCAPE" else (3, "\\")

    def character(escape: re.Match[str]) -> str:
        return chr(int(escape[1], 16)).replace('"', '""') if escape[1] != sign else sign

    escapes = re.compile(rf"{re.escape(sign)}([0-9a-f]{{4}}|\+[0-9a-f]{{6}}|{re.escape(sign)})", re.IGNORECASE)
    # Two escapes may be the halves of one character.
    return length, escapes.sub(character, words[2].text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _absolute(words: Sequence[Word], keys: Sequence[str]) -> tuple[int, str] | None:
    """@ x"""
    return (1, "-") if keys[0] == "@" else None


def _modulo(words: Sequence[Word], keys: Sequence[str]) -> tuple[int, str] | None:
    return (
        (1, "%")
        if keys[0] == "MOD" and (keys[1].isdecimal() or keys[1].isidentifier()) and keys[1] not in ("AS", "FROM")
        else None
    )


def _labelled_pivot(words: Sequence[Word], keys: Sequence[str]) -> tuple[int, str] | None:
    """DuckDB's `pivot t on k in ('a' as b) using ...` is read as if the data chose the columns."""
    inside = words[1].inside if keys[:2] == ["IN", "("] and keys[2] == "USING" else []
    return (2, "") if place_of(inside, "AS") < place_of(inside, "SELECT") else None


def _time_window(words: Sequence[Word], keys: Sequence[str]) -> tuple[int, str] | None:
    """Spark's `group by window(t, '1 day')`, and the column `window` that it makes."""
    return (1, "`window`") if keys[0] == "WINDOW" and keys[1] in (".", "(", ",") else None


def _xml_literal(words: Sequence[Word], keys: Sequence[str]) -> tuple[int, str] | None:
    """xml '<a/>'"""
    return (1, "") if keys[0] == "XML" and keys[1].startswith("'") else None


def _recoding(words: Sequence[Word], keys: Sequence[str]) -> tuple[int, str] | None:
    """Postgres's convert(bytes, 'UTF8', 'LATIN1'), which the parser takes for a cast."""
    return (1, "convert_") if keys[:2] == ["CONVERT", "("] else None


def _table_version(words: Sequence[Word], keys: Sequence[str]) -> tuple[int, str] | None:
    """Databricks's t@v5 and t@20240101000000000"""
    return (2, "") if keys[0] == "@" and not words[0].space and re.fullmatch(r"V?\d+", keys[1]) else None


def _model_alias(words: list[Word]) -> None:
    """Snowflake's `with m as model a.b version v1`, which names no data."""
    for place in reversed(range(2, len(words) - 1)):
        if (words[place - 1].key, words[place].key) == ("AS", "MODEL") and words[place + 1].key not in (",", "FROM"):
            end = place + place_of(words[place:], ",", "SELECT")
            words[place:end] = [Word("(select 1)")]


_REPAIRS: dict[str, tuple[Repair, ...]] = {
    "bigquery": (call_repairs.with_expression, _privacy_clause, call_repairs.table_argument, call_repairs.inner_filter),
    "clickhouse": (
        *star_repairs.MODIFIERS,
        _without("WITH", "TOTALS"),
        call_repairs.parameters,
        call_repairs.aliased_arguments,
        _modulo,
    ),
    "databricks": (call_repairs.table_argument, _time_window, _table_version),
    "duckdb": (_absolute, _labelled_pivot),
    "postgres": (
        _unicode_name,
        _normalized,
        _keyword_alias,
        _absolute,
        _without("AT", "LOCAL"),
        _xml_literal,
        _recoding,
    ),
    "redshift": (_with_offset, _without("WITH", "NO", "SCHEMA", "BINDING")),
    "snowflake": (call_repairs.spread,),
    "tsql": (_xml_namespaces,),
}
# These need to see a whole query.
_REWRITES: dict[str, tuple[Callable[[list[Word]], None], ...]] = {
    "bigquery": (_bare_array_offsets,),
    "clickhouse": (star_repairs.applied_functions,),
    "databricks": (clause_repairs.table_options,),
    "redshift": (clause_repairs.prior_columns,),
    "snowflake": (clause_repairs.prior_columns, clause_repairs.resampling, _model_alias),
    "trino": (clause_repairs.preamble, clause_repairs.window_patterns),
}
