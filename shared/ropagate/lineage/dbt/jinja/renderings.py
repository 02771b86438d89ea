"""Goes through the ways in which a template can be rendered, and finds the one that dbt compiled."""

import re
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from ropagate.artifacts.model import Node
from ropagate.lineage.dbt.jinja.context import Columns, Library
from ropagate.lineage.dbt.jinja.unknowns import (
    BY_RUN,
    HOLE,
    OF_THE_PROJECT,
    Depends,
    Hole,
    Impossible,
    Question,
    Run,
    Unrenderable,
)
from ropagate.lineage.dbt.raw_code import without_comments

Decisions = Mapping[Question, bool]
Render = Callable[[Decisions], Run]

# Every decision is tried both ways, or the template counts as unrenderable. Only so many combinations are.
_MOST_DECISIONS = 40
_MOST_COMBINATIONS = 12
_MOST_TRIES = 120
_OPENING = re.compile(r"(?:with)?,*", re.IGNORECASE)


class Rendering(NamedTuple):
    run: Run
    # Whether it is the first to take some branch. The others only combine branches, perhaps as no run could.
    is_first: bool


def renderings(render: Render, start: Run, latent: Depends) -> Iterator[Rendering]:
    """All but `start`. A latent branch is one that the project's variables or the warehouse's contents decide."""
    taken = {(question, answer) for question, (answer, _) in start.asked.items()}
    tried = {frozenset(taken)}
    pending, firsts, combinations = deque([start]), 0, 0
    while pending:
        run = pending.popleft()
        is_elsewhere = run.place != start.place
        for question, (answer, depends) in run.asked.items():
            # No compilation on this target will ever show what a variable does on another.
            counts = depends & latent or (is_elsewhere and question not in start.asked and depends != Depends.ADAPTER)
            if not depends & BY_RUN and (not counts or question in run.foreign):
                continue
            decisions, is_first = _flipped(run, question), (question, not answer) not in taken
            if frozenset(decisions.items()) in tried or (not is_first and combinations >= _MOST_COMBINATIONS):
                continue
            firsts += is_first
            if firsts > _MOST_DECISIONS:
                raise Unrenderable
            tried.add(frozenset(decisions.items()))
            taken.add((question, not answer))
            combinations += not is_first
            with suppress(Impossible):
                pending.append(other := render(decisions))
                taken |= {(each, answer) for each, (answer, _) in other.asked.items()}
                yield Rendering(other, is_first)


def _flipped(run: Run, question: Question) -> dict[Question, bool]:
    decisions = {each: answer for each, (answer, _) in run.asked.items()}
    if question.constant is not None and not decisions[question]:
        decisions |= {
            each: False for each in decisions if each.subject == question.subject and each.constant is not None
        }
    return decisions | {question: not run.asked[question][0]}


class Renderer:
    """Renders one template as often as is asked."""

    def __init__(self, library: Library, code: str, node: Node, columns: Columns = lambda _: None) -> None:
        self._render = partial(library.render, code, node, columns=columns)
        self.holes: dict[str, tuple[int, Hole]] = {}
        self._runs: list[Run] = []

    def __call__(self, decisions: Decisions) -> Run:
        for run in self._runs:
            if all(decisions.get(question) == answer for question, (answer, _) in run.asked.items()):
                return run
        self._runs.append(self._render(Run(decisions, self.holes)))
        return self._runs[-1]

    def first(self) -> Run:
        """One that the project's code does not refuse."""
        run = Run({}, self.holes)
        for _ in range(_MOST_DECISIONS):
            with suppress(Impossible):
                self._runs.append(self._render(run))
                return run
            if not run.asked:
                break
            run = Run(_flipped(run, next(reversed(run.asked))), self.holes)
        raise Unrenderable

    def all(self) -> list[Run]:
        start = self.first()
        return [start, *(each.run for each in renderings(self, start, OF_THE_PROJECT))]


class Match(NamedTuple):
    run: Run
    # By the number of each hole, the text that dbt put there. None unless the whole text fits.
    texts: dict[int, str] | None
    # How many characters are explained.
    score: int


def compiled_one(render: Render, start: Run, compiled: str) -> Match:
    """Turns one decision at a time, for as long as that explains more of the compiled text."""
    sql = without_comments(compiled)
    places = [place for place, char in enumerate(sql) if not char.isspace()]
    squeezed = "".join(sql.split())
    best, tries = _match(start, sql, squeezed, places), 0
    is_better = True
    while is_better and tries < _MOST_TRIES:
        is_better = False
        for question in best.run.asked:
            if question not in best.run.asked:  # A better rendering, found meanwhile, does not come to it.
                continue
            tries += 1
            with suppress(Impossible, Unrenderable):
                other = _match(render(_flipped(best.run, question)), sql, squeezed, places)
                if (other.texts is not None, other.score) > (best.texts is not None, best.score):
                    best, is_better = other, True
    return best


def _match(run: Run, sql: str, squeezed: str, places: list[int]) -> Match:
    """dbt moves a model's WITH when it puts ephemeral models before it."""
    written = "".join(without_comments(run.text).split())
    first, *rest = HOLE.split(_OPENING.sub("", written, count=1))
    start = len(squeezed) - len(_OPENING.sub("", squeezed, count=1))
    if not squeezed.startswith(first, start):
        return Match(run, None, _longest_start(first, squeezed[start : start + len(first)]))
    texts: dict[int, str] = {}
    at, score = start + len(first), len(first)
    for place in range(0, len(rest), 2):
        number, after = rest[place : place + 2]
        is_last = place + 2 == len(rest)
        end = (len(squeezed) - len(after) if squeezed.endswith(after) else -1) if is_last else squeezed.find(after, at)
        if end < at:
            return Match(run, None, score + _longest_start(after, squeezed[at:]))
        texts.setdefault(int(number), _text_of(run.numbered(number), sql, places[at:end]))
        at, score = end + len(after), score + len(after)
    return Match(run, texts if at == len(squeezed) else None, score)


def _text_of(hole: Hole, sql: str, places: Sequence[int]) -> str:
    """A loop or a macro may bring the only space that parts it from its neighbours."""
    if not places:
        return ""
    start, end = places[0], places[-1] + 1
    if hole.is_code:
        start, end = start - sql[start - 1 : start].isspace(), end + sql[end : end + 1].isspace()
    return sql[start:end]


def _longest_start(text: str, within: str) -> int:
    return bisect_left(range(len(text) + 1), True, key=lambda length: text[:length] not in within) - 1
