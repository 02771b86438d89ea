"""What a template cannot know here: the target, variables, the warehouse. A test of such a value is a decision."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Flag, auto
from itertools import islice
from typing import Any, NamedTuple, Self

HOLE = re.compile("\ue000(\\d+)\ue001")
_MOST_STEPS = 20_000


class Depends(Flag):
    """What a value depends on."""

    NOTHING = 0
    TARGET = auto()
    ENVIRONMENT = auto()
    # Flags, the date, and whether the run is incremental.
    RUN = auto()
    VARIABLE = auto()
    WAREHOUSE = auto()
    # Production may run on another kind of warehouse than CI.
    ADAPTER = auto()


# These differ between two runs of one commit. A variable and the warehouse's contents are the project's own state.
BY_RUN = Depends.TARGET | Depends.ENVIRONMENT | Depends.RUN
OF_THE_PROJECT = Depends.VARIABLE | Depends.WAREHOUSE


class Unrenderable(Exception):
    pass


class Impossible(Exception):
    """The project's own code refuses these decisions."""


class Question(NamedTuple):
    subject: str
    # Set where the subject is compared with a constant. It can equal only one.
    constant: str | None = None


@dataclass(frozen=True, slots=True)
class Hole:
    """Output whose text is not known."""

    key: str
    depends: Depends = Depends.NOTHING
    # The words that it may have been made from.
    names: frozenset[str] = frozenset()
    # Its text, if that is known well enough to stand in: a table's name, or a variable's default.
    default: str | None = None
    node: str = ""
    # It stands for a loop, or for a macro that could not be followed.
    is_code: bool = False


@dataclass
class Run:
    """One rendering, under one set of decisions."""

    decisions: Mapping[Question, bool]
    # Shared by all renderings of one template, so that the same hole has the same text in each.
    holes: dict[str, tuple[int, Hole]]
    asked: dict[Question, tuple[bool, Depends]] = field(default_factory=dict)
    text: str = ""
    # SQL that it runs while it is rendered.
    statements: list[str] = field(default_factory=list)
    config: dict[str, Any] = field(default_factory=dict)
    # The packages of the macros that it is in, and the questions that a package other than the node's asked.
    packages: list[str] = field(default_factory=list)
    foreign: set[Question] = field(default_factory=set)
    steps: int = 0

    def decide(self, question: Question, depends: Depends, likely: bool = False) -> bool:
        if question not in self.asked:
            answers = {**self.decisions, **{each: answer for each, (answer, _) in self.asked.items()}}
            is_taken = question.constant is not None and any(
                answer and each.subject == question.subject and each.constant is not None
                for each, answer in answers.items()
            )
            self.asked[question] = self.decisions.get(question, likely and not is_taken), depends
            if self.packages:
                self.foreign.add(question)
        return self.asked[question][0]

    @property
    def place(self) -> dict[str, bool]:
        """Its answers about the target and the environment, under names that are the same in every build."""
        return {
            self.spelled(question.subject) + (f" is {question.constant}" if question.constant else ""): answer
            for question, (answer, depends) in self.asked.items()
            if depends & (Depends.TARGET | Depends.ENVIRONMENT)
        }

    def spelled(self, key: str) -> str:
        return HOLE.sub(lambda found: self.spelled(self.holes_in(found[0])[0].key), unescaped(key))

    def step(self) -> None:
        self.steps += 1
        if self.steps > _MOST_STEPS:
            raise Unrenderable

    def hole(self, hole: Hole) -> str:
        number, _ = self.holes.setdefault(hole.key, (len(self.holes), hole))
        return f"\ue000{number}\ue001"

    def holes_in(self, text: str) -> list[Hole]:
        return list(map(self.numbered, HOLE.findall(text)))

    def numbered(self, number: str) -> Hole:
        return next(islice(self.holes.values(), int(number), None))[1]

    def derived(self, operation: str, *operands: object) -> "Unknown":
        """The result of an operation on something unknown."""
        return Unknown(self, self.made_from(operation, *operands))

    def made_from(self, operation: str, *operands: object) -> Hole:
        text, depends = f"{operation}{operands!r}", Depends.NOTHING
        holes = self.holes_in(unescaped(text))
        for hole in holes:
            depends |= hole.depends
        names = frozenset(words_in(unescaped(repr(operands)))).union(*(hole.names for hole in holes))
        return Hole(text, depends, names)


def unescaped(text: str) -> str:
    """`repr` escapes the marks around a hole."""
    return text.replace("\\ue000", "\ue000").replace("\\ue001", "\ue001")


def words_in(text: str) -> list[str]:
    return re.findall(r"[^\W\d]\w*|\*", text.lower().replace("\\n", " "))


class Unknown(str):
    """As text it is a hole. Whatever is asked of it is decided by the run."""

    run: Run
    hole: Hole
    # The value that it most likely has.
    likely: object

    def __new__(cls, run: Run, hole: Hole, likely: object = None) -> Self:
        value = super().__new__(cls, run.hole(hole))
        value.run, value.hole, value.likely = run, hole, likely
        return value

    def __bool__(self) -> bool:
        return self.run.decide(Question(self.hole.key), self.hole.depends, bool(self.likely))

    def __eq__(self, other: object) -> bool:
        if isinstance(other, bool):
            return bool(self) is other
        if isinstance(other, Unknown):
            return self.hole == other.hole or bool(self.run.derived("==", self, other))
        return self.run.decide(Question(self.hole.key, repr(other)), self.hole.depends, other == self.likely)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __lt__(self, other: object) -> bool:
        return bool(self.run.derived("<", self, other))

    def __gt__(self, other: object) -> bool:
        return bool(self.run.derived(">", self, other))

    def __le__(self, other: object) -> bool:
        return not self > other

    def __ge__(self, other: object) -> bool:
        return not self < other

    def __contains__(self, other: object) -> bool:
        return bool(self.run.derived("in", other, self))

    def __iter__(self) -> Iterator[str]:
        raise Unrenderable

    def __neg__(self) -> "Unknown":
        return self.run.derived("-", self)

    __hash__ = str.__hash__


def has_unknown(values: Iterable[object]) -> bool:
    return any(isinstance(value, Unknown) for value in values)
