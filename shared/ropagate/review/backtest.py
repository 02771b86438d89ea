"""Runs the gate over a history of builds, as if each had been a pull request onto the one before."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from ropagate.errors import UnusableInput
from ropagate.lineage.model import Cache
from ropagate.review.build import Build, complete
from ropagate.review.changes import Action
from ropagate.review.gate import compare
from ropagate.review.questions import Question, questions_of


@dataclass(frozen=True, slots=True)
class Step:
    base: str
    head: str
    questions: tuple[Question, ...] = ()
    # Why the build could not be judged. The next one is then compared with the same base.
    problem: str = ""

    @property
    def stopping(self) -> list[Question]:
        return [each for each in self.questions if each.action in (Action.FORBID, Action.REVIEW)]


def backtest(builds: Iterable[tuple[str, Callable[[], Build]]], cache: Cache | None = None) -> Iterator[Step]:
    """Each build is read when its turn comes, so that only two are in memory."""
    later = iter(builds)
    base_name, read = next(later)
    base = complete(read(), None)
    for name, read in later:
        try:
            comparison = compare(base, read(), cache)
        except UnusableInput as error:
            yield Step(base_name, name, problem=f"{error.cause} {error.remedy}")
            continue
        yield Step(base_name, name, tuple(questions_of(comparison.changes)))
        base_name, base = name, comparison.state
