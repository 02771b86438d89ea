"""Rewrites the modifiers that ClickHouse allows after `*` and COLUMNS(...)."""

from collections.abc import Sequence

from ropagate.lineage.sql.parse.tokens import Repair, Word, place_of, split, start_of, text_of

# `* apply f` becomes a call of this, with the star and a lambda.
APPLY_TO_EACH = "apply_to_each"


def applied_functions(words: list[Word]) -> None:
    """`* apply f`, `* apply (f)`, `* apply x -> f(x)` and `* apply (x -> f(x))`"""
    place = 0
    while (place := place + 1) < len(words) - 1:
        start = start_of(words, place, ",", "SELECT", "DISTINCT") if words[place].key == "APPLY" else place
        if not any(
            word.key == "*" or word.text.startswith(("*", "columns(", APPLY_TO_EACH)) for word in words[start:place]
        ):
            continue
        if words[place + 1].key == "(":
            end, function = place + 2, words[place + 1].inside
        else:
            end = place + 1 + place_of(words[place + 1 :], ",", "FROM", "APPLY")
            function = words[place + 1 : end]
        body = text_of(function) if place_of(function, "->") < len(function) else f"_each -> {text_of(function)}(_each)"
        words[start:end] = [Word(f"{APPLY_TO_EACH}({text_of(words[start:place])}, {body})")]
        place = start


def _late_except(words: Sequence[Word], keys: Sequence[str]) -> tuple[int, str] | None:
    """* replace (a as b) except (a)"""
    is_late = keys[0] in ("REPLACE", "APPLY") and keys[1:4] == ["(", "EXCEPT", "("]
    return (4, text_of([*words[2:4], *words[:2]])) if is_late else None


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


MODIFIERS: tuple[Repair, ...] = (_modified_columns, _late_except, _strict)
