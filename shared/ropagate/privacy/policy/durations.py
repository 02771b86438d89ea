"""Retention periods as days, and the criteria that stand in for them."""

import re
from fractions import Fraction

from ropagate.privacy.spelling import quoted

LONGEST_DAYS = 200 * 365

# A month is a twelfth of a year, so that `24 months` and `2 years` are the same period.
_DAYS_IN = {
    unit: days
    for units, days in (
        ("d day days", Fraction(1)),
        ("w wk wks week weeks", Fraction(7)),
        ("m mo mos month months", Fraction(365, 12)),
        ("y yr yrs year years", Fraction(365)),
    )
    for unit in units.split()
}
_NUMBER = r"[0-9]{1,9}(?:\.[0-9]{1,2})?"
_PART = re.compile(rf"({_NUMBER})[ _-]?([a-z]+)(?:,? and |,? )?")
_GROUPED = re.compile(r"[0-9][.,][0-9]{3}")
_HOW = "Write a number of days, such as 730, or a period, such as '2 years' or '18 months'."
_CRITERION = re.compile(r"\b(?:after|from|following|since|until|while|long as|duration of|life of|plus)\s+\w", re.I)
_SPELT = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_PERIOD_IN_TEXT = re.compile(
    rf"\b({_NUMBER}|an?|{'|'.join(_SPELT)})[ -]?(?:calendar |tax |financial |fiscal )?(day|week|month|year|yr)s?\b"
)


def read_days(value: object) -> int:
    """Reads `730`, `"730"`, `2 years`, `1 year 6 months` or `P2Y`; anything else is a ValueError."""
    text = " ".join(str(value).lower().split())
    if _GROUPED.search(text):
        raise ValueError(f"{quoted(value)} can be read in two ways. Write it without a thousands separator.")
    days = _total(text)
    if days is None:
        raise ValueError(f"{quoted(value)} is not a period. {_HOW}")
    if not 1 <= days <= LONGEST_DAYS:
        raise ValueError(f"{quoted(value)} is not between one day and 200 years. {_HOW}")
    return int(days)


def is_criterion(value: object) -> bool:
    """Whether it ties erasure to an event. `forever`, and a mistyped period, do not."""
    return isinstance(value, str) and _CRITERION.search(value) is not None


def days_named_in(criterion: str) -> int | None:
    """The longest period that it names: 1,095 days for `3 years after the account closes`."""
    periods: list[Fraction] = []
    end = None
    text = re.sub(r"(?<=[0-9]),(?=[0-9]{3})", "", criterion.lower())
    for found in _PERIOD_IN_TEXT.finditer(text):
        number = _SPELT.index(found[1]) + 1 if found[1] in _SPELT else 1 if found[1].isalpha() else Fraction(found[1])
        continues = end is not None and text[end : found.start()].strip(" ,") in ("", "and", "plus", "+")
        periods.append(number * _DAYS_IN[found[2]] + (periods.pop() if continues else 0))
        end = found.end()
    return int(max(periods)) if periods else None


def _total(text: str) -> Fraction | None:
    if re.fullmatch(_NUMBER, text):
        return Fraction(text) if Fraction(text).denominator == 1 else None
    text = text.removeprefix("p")
    total, position = Fraction(0), 0
    while (part := _PART.match(text, position)) and part[2] in _DAYS_IN:
        total += Fraction(part[1]) * _DAYS_IN[part[2]]
        position = part.end()
    return total if text and position == len(text) else None
