"""Rewrites valid SQL that the parser refuses into SQL with the same lineage."""

from collections.abc import Callable, Sequence

from ropagate.lineage.sql.tokens import Word, levels, place_of, split, text_of

# Given the words from some place on: how many of them to replace, and with what.
_Repair = Callable[[Sequence[Word], Sequence[str]], tuple[int, str] | None]
_LOOKAHEAD = 8
_JSON_KEYWORDS = ("AS", "FORMAT", "RETURNING", "WITH", "WITHOUT", "KEEP", "OMIT", "NULL", "ERROR", "EMPTY", "ON")


def repair(words: list[Word], dialect: str) -> None:
    for level in levels(words):
        _ordered_pivot(level)
        if dialect == "bigquery":
            _bare_array_offsets(level)
        for rule in (*_REPAIRS.get(dialect, ()), _using_alias, _row_pattern_subsets, _json_clauses):
            _apply(rule, level)
    if dialect == "snowflake":
        _chained_statements(words)


def _apply(rule: _Repair, words: list[Word]) -> None:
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


def _json_clauses(words: Sequence[Word], keys: Sequence[str]) -> tuple[int, str] | None:
    """json_value(x, '$.a' passing y as v returning text default z on empty)"""
    if keys[0] not in ("JSON_VALUE", "JSON_QUERY", "JSON_EXISTS") or keys[1] != "(":
        return None
    parts = split(words[1].inside, ",", "PASSING", "DEFAULT")
    arguments = [part[: place_of(part, *_JSON_KEYWORDS)] for part in parts]
    if len(parts) < 3 and arguments == parts:
        return None
    return 2, f"{words[0].text}_({', '.join(text_of(argument) for argument in arguments if argument)})"


def _xml_namespaces(words: Sequence[Word], keys: Sequence[str]) -> tuple[int, str] | None:
    if keys[:3] != ["WITH", "XMLNAMESPACES", "("]:
        return None
    return (4, "with") if keys[3] == "," else (3, "")


def _late_except(words: Sequence[Word], keys: Sequence[str]) -> tuple[int, str] | None:
    """* replace (a as b) except (a)"""
    is_late = keys[0] in ("REPLACE", "APPLY") and keys[1:4] == ["(", "EXCEPT", "("]
    return (4, text_of([*words[2:4], *words[:2]])) if is_late else None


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


def _spread(words: Sequence[Word], keys: Sequence[str]) -> tuple[int, str] | None:
    """f(** array)"""
    return (1, "") if keys[0] == "**" else (2, "") if keys[:2] == ["*", "*"] else None


def _with_expression(words: Sequence[Word], keys: Sequence[str]) -> tuple[int, str] | None:
    """WITH(a AS x, b AS y, result)"""
    if keys[:2] != ["WITH", "("]:
        return None
    *variables, result = split(words[1].inside, ",")
    members = ", ".join(f"{text_of(variable[2:])} as {text_of(variable[:1])}" for variable in variables)
    return 2, f"with_(struct({members}), {text_of(result)})"


def _privacy_clause(words: Sequence[Word], keys: Sequence[str]) -> tuple[int, str] | None:
    """SELECT WITH DIFFERENTIAL_PRIVACY OPTIONS (...)"""
    if keys[0] != "WITH" or keys[1] not in ("DIFFERENTIAL_PRIVACY", "AGGREGATION_THRESHOLD", "ANONYMIZATION"):
        return None
    return 4 if keys[2] == "OPTIONS" else 2, ""


def _table_argument(words: Sequence[Word], keys: Sequence[str]) -> tuple[int, str] | None:
    """f(TABLE t), and ML.PREDICT(MODEL m, ...), which is read as any other unknown function"""
    arguments = split(words[1].inside, ",") if keys[1] == "(" and keys[0].isidentifier() else []
    kinds = [part[0].key if len(part) > 1 and part[1].key not in ("AS", "(") else "" for part in arguments]
    if "TABLE" not in kinds and kinds[:1] != ["MODEL"]:
        return None
    kept = [
        f"(select * from {text_of(part[1:])})" if kind == "TABLE" else text_of(part)
        for kind, part in zip(kinds, arguments, strict=True)
        if kind != "MODEL"
    ]
    return 2, f"{words[0].text}_({', '.join(kept)})"


def _bare_array_offsets(words: list[Word]) -> None:
    """BigQuery's `from t, t.items as item with offset`, which the parser only takes with UNNEST."""
    for end in reversed(range(len(words) - 1)):
        if words[end].key == "WITH" and words[end + 1].key == "OFFSET":
            start = end - place_of(words[:end][::-1], ",", "JOIN", "FROM")
            last = start
            while last + 2 < end and words[last + 1].key == ".":
                last += 2
            if words[start].key != "UNNEST":
                words[start : last + 1] = [Word(f"unnest({text_of(words[start : last + 1])})")]


def _with_offset(words: Sequence[Word], keys: Sequence[str]) -> tuple[int, str] | None:
    """Redshift's unnest(a) with offset as t(x, n)"""
    return (4, f"{text_of(words[:2])} with ordinality") if keys[:4] == ["UNNEST", "(", "WITH", "OFFSET"] else None


def _bare_apply(words: Sequence[Word], keys: Sequence[str]) -> tuple[int, str] | None:
    """* apply f, and * apply(x -> f(x))"""
    if keys[0] != "APPLY" or keys[1] in ("", ",", "FROM"):
        return None
    if keys[1] != "(":
        return 2, f"apply({words[1]})"
    inside = words[1].inside
    if len(inside) > 2 and inside[1].key == "->" and _mentions_only(inside[2:], inside[0].key):
        is_one_call = len(inside) == 4 and text_of(inside[3].inside).strip().upper() == inside[0].key
        return 2, f"apply({inside[2] if is_one_call else 'lambda_'})"
    return None


def _mentions_only(words: Sequence[Word], parameter: str) -> bool:
    return all(
        word.key == parameter or not (word.text[:1].isalpha() or word.text[:1] in '_"`') or after.key == "("
        for level in levels(list(words))
        for word, after in zip(level, [*level[1:], Word("")], strict=False)
    )


def _modified_columns(words: Sequence[Word], keys: Sequence[str]) -> tuple[int, str] | None:
    """columns('a') except (b), and columns(a, b)"""
    if keys[:2] != ["COLUMNS", "("]:
        return None
    inside = words[1].inside
    if inside and not inside[0].text.startswith("'"):
        pattern = "'^(" + "|".join(part[-1].text.strip('"`') for part in split(inside, ",") if part) + ")$'"
    else:
        pattern = text_of(inside)
    return 2, f"* ilike {pattern}" if keys[2] in ("EXCEPT", "REPLACE") else f"columns({pattern})"


def _strict(words: Sequence[Word], keys: Sequence[str]) -> tuple[int, str] | None:
    return (2, words[0].text) if keys[0] in ("EXCEPT", "REPLACE") and keys[1] == "STRICT" else None


_REPAIRS: dict[str, tuple[_Repair, ...]] = {
    "bigquery": (_with_expression, _privacy_clause, _table_argument),
    "databricks": (_table_argument,),
    "clickhouse": (_modified_columns, _late_except, _bare_apply, _strict),
    "redshift": (_with_offset,),
    "snowflake": (_spread,),
    "tsql": (_xml_namespaces,),
}
