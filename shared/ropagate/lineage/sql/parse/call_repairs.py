"""Rewrites calls whose arguments have keywords between them as plain calls."""

from collections.abc import Sequence

from ropagate.lineage.sql.parse.tokens import Repair, Word, place_of, split, text_of

_JSON_KEYWORDS = ("AS", "FORMAT", "RETURNING", "WITH", "WITHOUT", "KEEP", "OMIT", "NULL", "ERROR", "EMPTY", "ON")
_JSON_OPTIONS = ("ABSENT", "RETURNING", "WITH", "WITHOUT", "FORMAT")
_TAKE_AS = ("CAST", "REPLACE", "INTERPOLATE", "STRICT", "TUPLE")
_XML_LEADS = ("CONTENT", "DOCUMENT", "NAME")
# For each function: the keywords that stand between its arguments, and those that start what is of no concern.
_KEYWORDS: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    **dict.fromkeys(("PARSE", "TRY_PARSE"), ((), ("AS",))),
    **dict.fromkeys(("XMLPARSE", "XMLSERIALIZE", "XMLPI"), ((), ("AS", "PRESERVE", "STRIP"))),
    "XMLEXISTS": (("PASSING", "BY", "REF", "VALUE"), ()),
    "XMLROOT": ((), ("VERSION", "STANDALONE")),
}


def _keyword_arguments(words: Sequence[Word], keys: Sequence[str]) -> tuple[int, str] | None:
    """try_parse(x as int using 'en-US'), xmlparse(content x) and the like"""
    if keys[0] not in _KEYWORDS or keys[1] != "(":
        return None
    between, after = _KEYWORDS[keys[0]]
    arguments = [part[: place_of(part, *after)] for part in split(words[1].inside, ",", *between)]
    if len(arguments[0]) > 1 and arguments[0][0].key in _XML_LEADS and keys[0].startswith("XML"):
        arguments[0] = [] if keys[0] == "XMLPI" else arguments[0][1:]
    return 2, _plain_call(words[0], arguments)


def _plain_call(name: Word, arguments: Sequence[Sequence[Word]]) -> str:
    """With the underscore the parser does not know the function, and so has no rules of its own for it."""
    return f"{name.text}_({', '.join(text_of(argument) for argument in arguments if argument)})"


def _similar_substring(words: Sequence[Word], keys: Sequence[str]) -> tuple[int, str] | None:
    """substring(x similar pattern escape c)"""
    parts = split(words[1].inside, "SIMILAR", "ESCAPE") if keys[:2] == ["SUBSTRING", "("] else []
    return (2, _plain_call(words[0], parts)) if len(parts) == 3 else None


def _json_constructor(words: Sequence[Word], keys: Sequence[str]) -> tuple[int, str] | None:
    """json_object(key 'a' value x absent on null), and json_array(x null on null)"""
    if keys[0] not in ("JSON_OBJECT", "JSON_ARRAY") or keys[1] != "(":
        return None
    inside = words[1].inside
    if not inside or inside[0].key in ("SELECT", "WITH"):
        return None
    end = place_of(inside[1:], "ON") if any(word.key == "ON" for word in inside) else len(inside)
    arguments = []
    for member in split(inside[:end], ","):
        member = member[: 1 + place_of(member[1:], *_JSON_OPTIONS)]
        colon = 1 + place_of(member[1:-1], ":", "VALUE")
        has_key = keys[0] == "JSON_OBJECT" and colon < len(member) - 1 and member[colon - 1].key != "."
        arguments += (
            [member[int(member[0].key == "KEY" and colon > 1) : colon], member[colon + 1 :]] if has_key else [member]
        )
    return 2, _plain_call(words[0], arguments)


def _json_clauses(words: Sequence[Word], keys: Sequence[str]) -> tuple[int, str] | None:
    """json_value(x, '$.a' passing y as v returning text default z on empty)"""
    if keys[0] not in ("JSON_VALUE", "JSON_QUERY", "JSON_EXISTS") or keys[1] != "(":
        return None
    parts = split(words[1].inside, ",", "PASSING", "DEFAULT")
    arguments = [part[: place_of(part, *_JSON_KEYWORDS)] for part in parts]
    arguments[1:] = [part[: place_of(part, "TRUE", "FALSE", "UNKNOWN")] for part in arguments[1:]]
    if len(parts) < 3 and arguments == parts:
        return None
    return 2, _plain_call(words[0], arguments)


def spread(words: Sequence[Word], keys: Sequence[str]) -> tuple[int, str] | None:
    """f(** array)"""
    return (1, "") if keys[0] == "**" else (2, "") if keys[:2] == ["*", "*"] else None


def with_expression(words: Sequence[Word], keys: Sequence[str]) -> tuple[int, str] | None:
    """WITH(a AS x, b AS y, result)"""
    if keys[:2] != ["WITH", "("]:
        return None
    *variables, result = split(words[1].inside, ",")
    members = ", ".join(f"{text_of(variable[2:])} as {text_of(variable[:1])}" for variable in variables)
    return 2, f"with_(struct({members}), {text_of(result)})"


def table_argument(words: Sequence[Word], keys: Sequence[str]) -> tuple[int, str] | None:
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


def inner_filter(words: Sequence[Word], keys: Sequence[str]) -> tuple[int, str] | None:
    """BigQuery's max(x where c), and avg(sum(x) group by k)"""
    inside = words[1].inside if keys[1] == "(" and keys[0].isidentifier() else []
    start = place_of(inside, "WHERE", "GROUP BY")
    if start == len(inside) or place_of(inside, "SELECT", "FROM", "|>") < start:
        return None
    conditions = split(inside[start + 1 :], "GROUP BY", "HAVING")
    return 2, f"{words[0].text}({text_of(inside[:start])}) filter (where all_({', '.join(map(text_of, conditions))}))"


def parameters(words: Sequence[Word], keys: Sequence[str]) -> tuple[int, str] | None:
    """ClickHouse's f(parameters)(arguments), which the parser only takes for the aggregates that it knows."""
    if not keys[0].isidentifier() or keys[1:3] != ["(", "("] or words[1].space or words[2].space:
        return None
    return 3, _plain_call(words[0], [words[2].inside, words[1].inside])


def aliased_arguments(words: Sequence[Word], keys: Sequence[str]) -> tuple[int, str] | None:
    """ClickHouse's f(x as a), which the parser takes in brackets of its own."""
    arguments = split(words[1].inside, ",") if keys[1] == "(" and keys[0].isidentifier() and not words[1].space else []
    is_aliased = [len(part) > 2 and part[-2].key == "AS" for part in arguments]
    if not any(is_aliased) or keys[0] in _TAKE_AS or place_of(words[1].inside, "SELECT", "FROM") < len(words[1].inside):
        return None
    texts = [
        f"({text_of(part)})" if aliased else text_of(part) for part, aliased in zip(arguments, is_aliased, strict=True)
    ]
    return 2, f"{words[0].text}({', '.join(texts)})"


COMMON: tuple[Repair, ...] = (_json_clauses, _json_constructor, _keyword_arguments, _similar_substring)
