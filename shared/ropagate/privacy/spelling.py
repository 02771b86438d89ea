"""Compares words as people type them: in any letter case, with any separator, and with slips."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

_CAMEL_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ACCENT = re.compile(r"(?<=[A-Za-z])[\u0300-\u036f]+")
_WORD = re.compile(r"[^\W_]+")
_QUOTED_PART = re.compile(r"""(?<![^.])(?:"([^"]+)"|`([^`]+)`|\[([^\[\]]+)\])(?![^.])""")
_STEP_INTO = re.compile(r"[.\[]")
_FIELD_NAME = re.compile(r"""[^.\[\]"'*]+""")
_LONGEST_QUOTE = 80


@lru_cache(maxsize=65536)
def words(text: str) -> tuple[str, ...]:
    """`dateOfBirth`, `DATE_OF_BIRTH` and `Date of birth` give the same words. Accents are dropped."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
    return tuple(_WORD.findall(_CAMEL_HUMP.sub(" ", text).casefold()))


def slug(text: str) -> str:
    return "_".join(words(text))


def squash(text: str) -> str:
    """The key under which `E-Mail`, `e_mail` and `email` are one."""
    return "".join(words(text))


def by_spelling(synonyms: dict[str, str]) -> dict[str, str]:
    """Turns ids, each with its synonyms between spaces, into a look-up by `squash`."""
    return {squash(word): term for term, others in synonyms.items() for word in (term, *others.split())}


def slips(typed: str, meant: str) -> int:
    """How many letters were added, dropped, replaced or swapped with a neighbour."""
    # Imported late: most runs meet no misspelling.
    from rapidfuzz.distance import OSA

    return OSA.distance(typed, meant)


def closest(typed: str, choices: Iterable[str], most_slips: int | None = None) -> str | None:
    key = squash(typed)
    limit = min(3, max(1, len(key) // 3)) if most_slips is None else most_slips
    near = [(slips(key, other), choice) for choice in choices if abs(len(other := squash(choice)) - len(key)) <= limit]
    count, choice = min(near, default=(limit + 1, ""))
    return choice if count <= limit else None


def did_you_mean(typed: str, choices: Iterable[str]) -> str:
    """A sentence with a space before it, or nothing."""
    choice = closest(typed, choices)
    return f" Did you mean {quoted(choice)}?" if choice else ""


def quoted(value: object) -> str:
    text = " ".join(str(value).split())
    return f"'{text[:_LONGEST_QUOTE]}...'" if len(text) > _LONGEST_QUOTE else f"'{text}'"


def unquoted(name: str) -> str:
    """A SQL name without the quotes around its parts."""
    return _QUOTED_PART.sub(r"\1\2\3", name)


def readings(name: str) -> list[tuple[str, tuple[str, ...]]]:
    """Each column, with a field of it, that a written name can mean. Only the table shows which is there.

    >>> readings("user.email")
    [('user', ('email',)), ('user.email', ()), ('[user.email]', ())]
    >>> readings("cards[0]['Name']")[0]
    ('cards', ('name',))
    """
    nested = [
        (name[:at], tuple(field.lower() for field in _FIELD_NAME.findall(name[at:]) if not field.isdigit()))
        for at in (step.start() for step in _STEP_INTO.finditer(name, 1, len(name) - 1))
    ]
    return [*nested, (name, ()), (f"[{name}]", ())]
