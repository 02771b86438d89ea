"""What a node's author wrote, as opposed to what dbt rendered in for one target and one day."""

import ast
import re
import warnings
from collections.abc import Iterable, Sequence
from functools import cached_property

from ropagate.artifacts.model import Node, Project
from ropagate.digest import digest
from ropagate.lineage.cache.keys import key_of
from ropagate.lineage.dbt.table_names import EPHEMERAL_PREFIX

_STRING = r"""'(?:[^'\\\n]++|\\.)*+'|"(?:[^"\\\n]++|\\.)*+\""""
# Each branch starts with a plain character, which lets the search skip ahead.
_STRING_OR_COMMENT = re.compile(rf"({_STRING}|\{{#.*?(?:#\}}|\Z)|/\*.*?(?:\*/|\Z)|--[^\n]*)", re.DOTALL)
_WORD = re.compile(rf"({_STRING})|(\w+|\S)")
_ARGUMENTS = rf"""\((?:{_STRING}|[^()'"]++|\((?:{_STRING}|[^()'"]++)*+\))*+\)"""
_TARGET = r"""target\s*(?:\.\s*\w+|\[[^\]]*\])(?:\s*\|\s*\w+|\.\w+\(\))*"""
# Strings that stand in these can only reach the SQL as the value of a setting.
_SETTINGS = re.compile(rf"(?:var|ref|source|config)\s*{_ARGUMENTS}")
_TARGET_TESTS = re.compile(
    rf"{_TARGET}\s*(?:(?:[=!]=|(?:not\s+)?in\b)\s*(?:{_STRING}|[\[(][^\])]*[\])])|\.\w+{_ARGUMENTS})"
    rf"|(?:{_STRING})\s*(?:[=!]=|(?:not\s+)?in\b)\s*{_TARGET}"
)
_EPHEMERAL_OR_BRACKET = re.compile(rf"{_STRING}|\b{EPHEMERAL_PREFIX}\w+\s+as\s*(\()|(\()|(\))(?:\s*,)?")


def without_comments(code: str) -> str:
    parts = _STRING_OR_COMMENT.split(code)
    parts[1::2] = [part if part[0] in "'\"" else " " for part in parts[1::2]]
    return "".join(parts)


def without_ephemerals(sql: str) -> str:
    """Compiled SQL less its comments, and the CTEs that dbt put in for ephemeral models."""
    sql = without_comments(sql)
    kept, start, depth = [], 0, 0
    for found in _EPHEMERAL_OR_BRACKET.finditer(sql) if EPHEMERAL_PREFIX in sql else ():
        if depth:
            depth += bool(found[1] or found[2]) - bool(found[3])
            start = found.end()
        elif found[1]:
            kept.append(sql[start : found.start()])
            start, depth = found.end(), 1
    return "".join([*kept, sql[start:]])


def _quoted(code: str) -> frozenset[str]:
    """All that stands between two quotes in a row. SQL and Jinja quote each other, so pairs cannot be told."""
    if "'" not in code and '"' not in code:
        return frozenset()
    code = _SETTINGS.sub(" ", without_comments(code))
    code = _TARGET_TESTS.sub(" ", code) if "target" in code else code
    return frozenset(code.split("'")[1:-1] + code.split('"')[1:-1])


def code_words(code: str) -> list[str]:
    return [string or word.lower() for string, word in _WORD.findall(without_comments(code))]


def _python_words(code: str) -> list[str]:
    try:
        with warnings.catch_warnings(action="ignore"):  # they quote the code
            return [ast.unparse(ast.parse(code))]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return code.split()


class RawCode:
    """Reads each macro once for the whole project."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._called: dict[tuple[str, ...], list[str]] = {}
        self._digests: dict[tuple[str, ...], str] = {}
        self._macro_digests: dict[str, str] = {}
        self._macro_strings: dict[str, frozenset[str]] = {}

    def macros_of(self, node: Node) -> list[str]:
        if node.macros not in self._called:
            self._called[node.macros] = sorted(self._project.macros_of(node))
        return self._called[node.macros]

    def macros_digest(self, node: Node) -> str:
        if node.macros not in self._digests:
            for macro in self.macros_of(node):
                if macro not in self._macro_digests:
                    self._macro_digests[macro] = key_of([macro, self._project.macros[macro].code])
            self._digests[node.macros] = key_of([self._macro_digests[macro] for macro in self.macros_of(node)])
        return self._digests[node.macros]

    def rendered(self, node: Node, strings: Sequence[tuple[str, str]]) -> frozenset[str]:
        """In lower case, the values of the strings that stand neither in the node's code nor in its macros'."""
        pending = {value: _inside_quotes(written) for value, written in dict(strings).items()}
        for quoted in self._quoted_in(node) if pending else ():
            pending = {value: parts for value, parts in pending.items() if not parts <= quoted}
            if not pending:
                break
        written = {value.lower() for value, _ in strings if value not in pending}
        return frozenset(value.lower() for value in pending) - written

    def _quoted_in(self, node: Node) -> Iterable[frozenset[str]]:
        yield _quoted(node.raw_code) | _dollar_quoted(node.raw_code)
        for macro in self.macros_of(node):
            if macro not in self._macro_strings:
                self._macro_strings[macro] = _quoted(self._project.macros[macro].code)
            yield self._macro_strings[macro]

    def digest(self, code: str, macros: Iterable[str], language: str = "sql") -> str:
        """Of code and the macros that it calls, less dbt's own: an upgrade of dbt is no change."""
        own = sorted(macro for macro in macros if not self.is_dbts_own(macro))
        words = _python_words(code) if language == "python" else code_words(code)
        return digest([words, [code_words(self._project.macros[macro].code) for macro in own]])

    def is_dbts_own(self, macro: str) -> bool:
        return macro.startswith(self._dbt_packages)

    @cached_property
    def _dbt_packages(self) -> tuple[str, ...]:
        adapters = (self._project.adapter, "postgres", "spark", "fabric")  # others build on these
        return ("macro.dbt.", *[f"macro.dbt_{adapter}." for adapter in adapters])


def _dollar_quoted(code: str) -> frozenset[str]:
    return frozenset(code.split("$$")[1:-1])


def _inside_quotes(written: str) -> set[str]:
    quote = "$$" if written.endswith("$$") else written[-1:]
    return set(written.split(quote)[1:-1]) - {""} if quote else set()
