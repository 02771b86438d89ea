"""Shell-style patterns, in any letter case."""

import fnmatch
import re
from collections.abc import Callable
from functools import lru_cache


def is_glob(pattern: str) -> bool:
    return any(char in pattern for char in "*?[")


@lru_cache(maxsize=4096)
def glob(pattern: str) -> Callable[[str], object]:
    """A test of whether a whole text fits the pattern."""
    return re.compile(fnmatch.translate(pattern), re.IGNORECASE).match


def literal(text: str) -> str:
    """The pattern that only this text fits."""
    return re.sub(r"[*?\[]", r"[\g<0>]", text)
