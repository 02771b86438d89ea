"""Whether a result from one invocation belongs to the code in a manifest from another.

Run results hold no checksum. What they offer is compiled SQL (from dbt 1.7), which also varies with the target,
the date and `is_incremental()`; and the manifest says when each node was last parsed.
"""

import contextlib
import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from enum import Enum, auto

from ropagate.artifacts.evidence.empty_runs import EMPTY_WRAPPER
from ropagate.artifacts.evidence.runs import Run
from ropagate.artifacts.model import Node

_RENDERED_COMMENT = re.compile(r"(?:--|/\*)[^\n]{0,200}\{\{")
_BLOCKS = {"if", "for", "call", "filter", "macro"}
_BLOCK_ENDS = {f"end{name}" for name in (*_BLOCKS, "set")}
# dbt splices ephemeral parents in after the first `with`.
_SPLICE = re.compile(r"\bwith(?:\s+recursive)?\b", re.IGNORECASE)
_STRING_OR_COMMENT = re.compile(r"'[^']*'|--[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
# A name with its qualifiers, which differ between targets, or one other character.
_TOKEN = re.compile(r"""[\w"`.-]+|\S""")


class Match(Enum):
    SAME = auto()
    CHANGED = auto()
    UNCONFIRMED = auto()


class CodeMatcher:
    def __init__(self, run: Run, manifest_invocation: str, parsed_at: Mapping[str, float]) -> None:
        self._results = run.results
        self._is_dbt_1 = run.artifact.dbt_version.startswith("1.")
        self._parsed_at = parsed_at
        self._is_same_invocation = bool(manifest_invocation) and run.artifact.invocation_id == manifest_invocation
        ended = run.artifact.generated_at
        self._ended = datetime.fromisoformat(ended).timestamp() if ended else 0.0
        self._was_partly_parsed = any(time <= self._ended for time in parsed_at.values())

    def match(self, node: Node) -> Match:
        by_time = self._match_by_time(node)
        ran = self._results[node.unique_id].compiled_code
        # Only dbt 1 is known to write the same SQL to both files.
        if not ran or (self._is_same_invocation and not self._is_dbt_1):
            return by_time
        if ran == node.compiled_code:
            return Match.SAME
        if not _could_render(node.raw_code, ran):
            return Match.CHANGED
        if not node.compiled_code:
            return by_time
        keeps_comments = not _RENDERED_COMMENT.search(node.raw_code)
        now, then = _tokens(node.compiled_code, keeps_comments), _tokens(ran, keeps_comments)
        if now == then:
            return Match.SAME
        if node.materialized == "incremental" and (by_time is Match.SAME or _one_extends_other(now, then)):
            return by_time
        return Match.CHANGED

    def _match_by_time(self, node: Node) -> Match:
        parsed_at = self._parsed_at.get(node.unique_id)
        if self._is_same_invocation or (parsed_at is not None and parsed_at <= self._ended):
            return Match.SAME
        # Partial parsing reads again only what was edited. A full parse says nothing either way.
        return Match.CHANGED if parsed_at is not None and self._was_partly_parsed else Match.UNCONFIRMED


def _could_render(template: str, sql: str) -> bool:
    """Whether the SQL has, in order, all the text that the template writes unconditionally."""
    squeezed, position = "".join(sql.split()), 0
    for fragment in _unconditional_text(template):
        position = squeezed.find(fragment, position)
        if position < 0:
            return False
        position += len(fragment)
    return True


def _unconditional_text(template: str) -> Iterator[str]:
    import jinja2

    depth, tag = 0, list[str]()
    # What is not a template, such as a Python model, vouches for no more text.
    with contextlib.suppress(jinja2.TemplateSyntaxError):
        for _, kind, text in jinja2.Environment().lex(template):
            if kind == "data" and depth == 0:
                yield from ("".join(piece.split()) for piece in _SPLICE.split(text))
            elif kind == "block_begin":
                tag = []
            elif kind == "block_end" and tag:
                opens = tag[0] in _BLOCKS or (tag[0] == "set" and "=" not in tag)
                depth += opens - (tag[0] in _BLOCK_ENDS)
            elif kind != "whitespace":
                tag.append(text)


def _tokens(sql: str, keeps_comments: bool) -> list[str]:
    """Without what dbt renders differently from one run to the next."""
    sql = EMPTY_WRAPPER.sub(r"\1", sql)
    sql = _STRING_OR_COMMENT.sub(lambda found: found[0] if keeps_comments and found[0][0] != "'" else "", sql)
    return [token.rpartition(".")[2] for token in _TOKEN.findall(sql)]


def _one_extends_other(first: list[str], second: list[str]) -> bool:
    shorter, longer = sorted((first, second), key=len)
    remaining = iter(longer)
    return all(token in remaining for token in shorter)
