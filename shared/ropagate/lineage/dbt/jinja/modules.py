"""dbt's `modules`. The date differs from run to run, but a regular expression gives the same on each."""

import re
from functools import partial

from ropagate.lineage.dbt.jinja.unknowns import Depends, Hole, Run, Unknown

# A pattern can backtrack for ever. One with no group and few repeats, on a short text, cannot.
_TAME = re.compile(r"[^(*+?{]*(?:[*+?][^(*+?{]*){0,2}")
_LONGEST = 200
_FUNCTIONS = ("findall", "fullmatch", "match", "search", "split", "sub")


def module_named(run: Run, name: str) -> object:
    return _Re(run) if name == "re" else Unknown(run, Hole(f"modules.{name}", Depends.RUN))


class _Re:
    def __init__(self, run: Run) -> None:
        self._run = run

    def __getitem__(self, name: str) -> object:
        return partial(self._call, name) if name in _FUNCTIONS else Unknown(self._run, Hole(f"re.{name}"))

    def _call(self, name: str, /, *args: object, **kwargs: object) -> object:
        texts = [each for each in args if type(each) is str and len(each) <= _LONGEST and not self._run.holes_in(each)]
        if texts and len(texts) == len(args) and not kwargs and _TAME.fullmatch(texts[0]):
            return getattr(re, name)(*texts)
        return self._run.derived(f"re.{name}", *args, *kwargs.items())
