"""Rewrites pipe syntax as nested SELECTs. The parser lacks some of its operators, and merges others wrongly."""

from collections.abc import Callable, Sequence

from ropagate.lineage.sql.parse.tokens import Word, place_of, split, text_of

# The alias of each step of a pipe, through which the aliases of earlier steps stay visible.
PIPE_STEP = "__pipe__"

_SET_OPERATORS = ("UNION", "INTERSECT", "EXCEPT", "MINUS")
_ORDERING = ("ASC", "DESC", "NULLS")


def rewrite_pipe(words: list[Word]) -> None:
    """Change one query in place, if it has `|>`."""
    head, *steps = split([word for word in words if word.key != ";"], "|>")
    if not steps or not head or not all(steps):
        return
    start = place_of(head, "FROM", "SELECT") if head[0].key == "WITH" else 0
    ctes, query = text_of(head[:start]), text_of(head[start:])
    if head[start:] and head[start].key == "FROM":
        query = f"select * {query}"
    elif head[0].key == "TABLE":
        query = f"select * from {text_of(head[1:])}"
    for place, step in enumerate(steps):
        if step[0].key == "WITH":
            ctes = f"{ctes}, {text_of(step[1:])}" if ctes else text_of(step)
        else:
            is_cut = any(later[0].key == "LIMIT" for later in steps[place:])
            query = _step(step, f"({query}) as {PIPE_STEP}") + (
                " limit 1" if is_cut and step[0].key == "ORDER BY" else ""
            )
    words[:] = [Word(f"{ctes} {query}")]


def _step(step: Sequence[Word], table: str) -> str:
    if step[0].key in _OPERATORS:
        return _OPERATORS[step[0].key](step[1:], table)
    if any(word.key in _SET_OPERATORS for word in step[:3]):
        first, *others = split(step, ",")
        operator = text_of(first[:-1])
        return f"select * from {table} " + " ".join(f"{operator} {text_of(query)}" for query in (first[-1:], *others))
    return f"select * from {table} {text_of(step)}"  # WHERE, JOIN, ORDER BY, LIMIT, PIVOT and so on


def _select(words: Sequence[Word], table: str, before: str = "") -> str:
    windows = place_of(words, "WINDOW")
    return f"select {before}{text_of(words[:windows])} from {table} {text_of(words[windows:])}"


def _set(words: Sequence[Word], table: str) -> str:
    replacements = [f"{text_of(item[2:])} as {text_of(item[:1])}" for item in split(words, ",")]
    return f"select * replace ({', '.join(replacements)}) from {table}"


def _rename(words: Sequence[Word], table: str) -> str:
    renames = [f"{text_of(item[:1])} as {text_of(item[-1:])}" for item in split(words, ",")]
    return f"select * rename ({', '.join(renames)}) from {table}"


def _aggregate(words: Sequence[Word], table: str) -> str:
    group = place_of(words, "GROUP BY", "GROUP")
    keys = _keys(words[group + place_of(words[group:], "GROUP BY", "ORDER BY") + 1 :])  # or GROUP AND ORDER BY
    aggregates = [text_of(item[: place_of(item, *_ORDERING)]) for item in split(words[:group], ",") if item]
    positions = ", ".join(str(position) for position in range(1, len(keys) + 1))
    return f"select {', '.join(keys + aggregates)} from {table}" + (f" group by {positions}" if keys else "")


def _keys(words: Sequence[Word]) -> list[str]:
    keys: list[str] = []
    for item in filter(None, split(words, ",")):
        if item[0].key in ("ROLLUP", "CUBE", "GROUPING SETS") or (len(item) == 1 and item[0].key == "("):
            keys += _keys(item[-1].inside)
        else:
            keys.append(text_of(item[: place_of(item, *_ORDERING)]).strip())
    return list(dict.fromkeys(keys))


def _alias(words: Sequence[Word], table: str) -> str:
    return f"select * from (select * from {table}) as {text_of(words)}"


def _call(words: Sequence[Word], table: str) -> str:
    arguments = place_of(words, "(")
    return f"select * from {text_of(words[:arguments])}((select * from {table})) {text_of(words[arguments + 1 :])}"


_OPERATORS: dict[str, Callable[[Sequence[Word], str], str]] = {
    "AGGREGATE": _aggregate,
    "AS": _alias,
    "CALL": _call,
    "DISTINCT": lambda words, table: f"select distinct * from {table}",
    "DROP": lambda words, table: f"select * except ({text_of(words)}) from {table}",
    "EXTEND": lambda words, table: _select(words, table, "*, "),
    "RENAME": _rename,
    "SELECT": _select,
    "SET": _set,
    "WINDOW": lambda words, table: _select(words, table, "*, "),
}
