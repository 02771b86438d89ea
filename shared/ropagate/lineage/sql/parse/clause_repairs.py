"""Rewrites whole clauses that the parser lacks. Each changes the words of one query in place."""

from collections.abc import Sequence
from itertools import pairwise

from ropagate.lineage.sql.parse.tokens import Word, levels, place_of, split, start_of, text_of

_FRAMES = ("ROWS", "RANGE", "GROUPS")


def prior_columns(words: list[Word]) -> None:
    """`select prior name ... connect by`: the parent row's value is a value of the same column."""
    if place_of(words, "CONNECT BY") < len(words):
        end = place_of(words, "FROM")
        selected = words[:end]
        for level in levels(selected):
            level[:] = [
                word
                for word, after in zip(level, [*level[1:], Word(",")], strict=False)
                if word.key != "PRIOR" or after.key in (",", "AS", ".")
            ]
        words[:end] = selected


def resampling(words: list[Word]) -> None:
    """Snowflake's `t resample (using time increment by 1 partition by k metadata_columns bucket_start() as b)`"""
    for place in reversed(range(1, len(words) - 1)):
        inside = words[place + 1].inside if place + 1 < len(words) and words[place].key == "RESAMPLE" else []
        if not inside or inside[0].key != "USING":
            continue
        time = text_of(inside[1 : place_of(inside, "INCREMENT")])
        metadata = place_of(inside, "METADATA_COLUMNS")
        keys = [time, *map(text_of, split(inside[:metadata], "PARTITION BY")[1:])]
        added = "".join(_metadata_column(item, time) for item in split(inside[metadata + 1 :], ",") if item)
        start = start_of(words, place, "FROM", "JOIN", ",")
        table = words[start:place]
        alias = "" if table[-1].closing else table[-1].text
        query = f"select *{added} from {text_of(table)} where resampled({', '.join(keys)})"
        words[start : place + 2] = [Word(f"({query}) {alias}")]


def _metadata_column(item: Sequence[Word], time: str) -> str:
    value = f"bucket_start({time})" if item[0].key == "BUCKET_START" else "false"
    return f", {value} as {item[-1 if len(item) > 2 else 0].text}"


def table_options(words: list[Word]) -> None:
    """Spark's `from t with ('option' = 'value')`"""
    for place in reversed(range(1, len(words) - 1)):
        if [word.key for word in words[place : place + 2]] == ["WITH", "("]:
            del words[place : place + 2]


def preamble(words: list[Word]) -> None:
    """Trino's WITH SESSION and Athena's USING EXTERNAL FUNCTION, which stand before the query."""
    keys = [word.key for word in words[:3]]
    if keys[:2] == ["USING", "EXTERNAL"] or (keys[:2] == ["WITH", "SESSION"] and keys[2:] not in (["AS"], ["("])):
        del words[: 1 + place_of(words[1:], "SELECT", "WITH")]


def window_patterns(words: list[Word]) -> None:
    """Trino's `m over (order by t measures last(x) as m rows ... pattern (a+) define a as c)`, also in WINDOW."""
    measures: dict[str, str] = {}
    for before, window in pairwise(words):
        inside = window.inside
        if before.key in ("OVER", "AS") and place_of(inside, "SELECT") > place_of(inside, "DEFINE"):
            start, frame, define = (place_of(inside, *keys) for keys in (["MEASURES"], _FRAMES, ["DEFINE"]))
            measures |= {item[-1].key: text_of(item[:-2]) for item in split(inside[start + 1 : frame], ",") if item}
            conditions = ", ".join(text_of(item[2:]) for item in split(inside[define + 1 :], ","))
            keys = inside[: min(start, frame)]
            joint = "," if place_of(keys, "ORDER BY") < len(keys) else "order by"
            window.inside = [*keys, Word(f"{joint} {conditions}")]
    for level in levels(words) if measures else ():
        for name, after in pairwise(level):
            if name.key in measures and after.key == "OVER":
                name.text = f"first_value({measures[name.key]})"
