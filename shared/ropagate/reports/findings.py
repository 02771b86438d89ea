"""Findings as people read them: those of one kind are counted, not repeated."""

from collections import defaultdict
from collections.abc import Iterable

from ropagate.privacy.model import Finding
from ropagate.text import counted, listing

_MOST_REPEATS = 2
_MOST_PLACES = 4


def folded(findings: Iterable[Finding]) -> list[str]:
    """One line for each code that occurs often: its first message, how many more there are, and where."""
    by_code: dict[str, list[Finding]] = defaultdict(list)
    for finding in dict.fromkeys(findings):
        by_code[finding.code].append(finding)
    lines = []
    for alike in by_code.values():
        lines += [each.message for each in alike] if len(alike) <= _MOST_REPEATS else [_counted(*alike)]
    return lines


def _counted(first: Finding, *others: Finding) -> str:
    places = [".".join(filter(None, (each.node.split(".", 2)[-1], each.column))) for each in others]
    where = f", for {listing(places, _MOST_PLACES)}" if all(places) else ""
    return f"{first.message} ({counted(len(others), 'more warning')} of this kind{where}. --format json lists each.)"
