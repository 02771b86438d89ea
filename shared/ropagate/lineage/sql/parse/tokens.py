"""SQL as a tree of bracketed words, for rewriting what the parser would refuse or misread."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from sqlglot.tokenizer_core import Token, TokenType

_OPENING = {TokenType.L_PAREN, TokenType.L_BRACKET, TokenType.L_BRACE}
_CLOSING = {TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.R_BRACE}
BRACKET_STEPS = dict.fromkeys(_OPENING, 1) | dict.fromkeys(_CLOSING, -1)

# The start of a token that is not in the text.
MADE_UP = -1


class Word:
    """A token, or brackets with all that is inside them."""

    __slots__ = ("closing", "inside", "space", "text")

    def __init__(self, text: str, space: str = " ") -> None:
        self.text = text
        self.space = space
        self.inside: list[Word] = []
        self.closing = ""

    @property
    def key(self) -> str:
        """As keywords are compared. A string or a quoted name keeps its quotes, so never equals one."""
        return " ".join(self.text.upper().split())

    def __str__(self) -> str:
        return f"{self.space}{self.text}{text_of(self.inside)}{self.closing}"


# Given a few words from some place on, and their keys: how many of them to replace, and with what.
Repair = Callable[[Sequence[Word], Sequence[str]], tuple[int, str] | None]


def words_of(tokens: Iterable[Token], sql: str) -> list[Word]:
    open_words = [Word("")]
    end = 0
    for token in tokens:
        if token.start == MADE_UP:
            word = Word(token.text)
        else:
            word = Word(sql[max(token.start, end) : token.end + 1], " " if token.start > end else "")
            end = token.end + 1
        if token.token_type in _CLOSING and len(open_words) > 1:
            open_words.pop().closing = word.text
        else:
            open_words[-1].inside.append(word)
            if token.token_type in _OPENING:
                open_words.append(word)
    return open_words[0].inside


def text_of(words: Iterable[Word]) -> str:
    return "".join(map(str, words))


def split(words: Sequence[Word], *keys: str) -> list[list[Word]]:
    parts: list[list[Word]] = [[]]
    for word in words:
        if word.key in keys:
            parts.append([])
        else:
            parts[-1].append(word)
    return parts


def place_of(words: Sequence[Word], *keys: str) -> int:
    """Where the first of these keywords stands; past the end if none does."""
    return next((place for place, word in enumerate(words) if word.key in keys), len(words))


def start_of(words: Sequence[Word], end: int, *keys: str) -> int:
    """The place after the last of these keywords before `end`."""
    return end - place_of(words[:end][::-1], *keys)


def levels(words: list[Word]) -> Iterator[list[Word]]:
    """The words inside each pair of brackets, innermost first, and then all of them. Each may be changed in place."""
    for word in words:
        if word.closing:
            yield from levels(word.inside)
    yield words
