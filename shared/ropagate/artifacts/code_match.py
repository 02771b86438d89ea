"""Whether a result from one invocation belongs to the code in a manifest from another.

Run results hold no checksum. What they offer is compiled SQL (from dbt 1.7), which also varies with the target,
the date and `is_incremental()`; and the manifest says when each node was last parsed.
"""

import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from enum import Enum, auto

from ropagate.artifacts.model import Node
from ropagate.artifacts.runs import Run

_JINJA = re.compile(r"(\{\{.*?(?:\}\}|\Z)|\{%.*?(?:%\}|\Z)|\{#.*?(?:#\}|\Z))", re.DOTALL)
_STEADY_JINJA = re.compile(r"\{#|\{\{-?\s*(?:ref|source|config)\s*\(")
_BLOCK_START = re.compile(r"\{%[-+]?\s*(?:(?:if|for|call|filter|macro|raw)\b|set\b[^=]*$)")
_BLOCK_END = re.compile(r"\{%[-+]?\s*end(?!snapshot)")
# What `--empty` puts around each ref.
_EMPTY_WRAPPER = re.compile(r"\(select \* from (\S+) where (?:false limit 0|1 ?= ?0)\)(?: _dbt_limit_subq_\w+)?")
_STRING = re.compile(r"'[^']*'")
# A name with its qualifiers, which differ between targets, or one other character.
_TOKEN = re.compile(r"""[\w"`.-]+|\S""")


class Match(Enum):
    SAME = auto()
    CHANGED = auto()
    UNCONFIRMED = auto()


class CodeMatcher:
    def __init__(self, run: Run, manifest_invocation: str, parsed_at: Mapping[str, float]) -> None:
        self._results = run.results
        self._parsed_at = parsed_at
        self._is_same_invocation = bool(manifest_invocation) and run.artifact.invocation_id == manifest_invocation
        ended = run.artifact.generated_at
        self._ended = datetime.fromisoformat(ended).timestamp() if ended else 0.0
        self._was_partly_parsed = any(time <= self._ended for time in parsed_at.values())

    def match(self, node: Node) -> Match:
        by_time = self._match_by_time(node)
        ran = self._results[node.unique_id].compiled_code
        if not ran:
            return by_time
        if ran == node.compiled_code:
            return Match.SAME
        if not _could_render(node.raw_code, ran):
            return Match.CHANGED
        if not node.compiled_code:
            return by_time
        now, then = _tokens(node.compiled_code), _tokens(ran)
        if now == then:
            return Match.SAME
        if _is_steady(node):
            return Match.CHANGED
        if by_time is Match.SAME or (node.materialized == "incremental" and _one_extends_other(now, then)):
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
    depth = 0
    for index, part in enumerate(_JINJA.split(template)):
        if index % 2:
            depth += bool(_BLOCK_START.match(part)) - bool(_BLOCK_END.match(part))
        elif depth == 0:
            # dbt splices ephemeral parents in after the first `with`.
            yield from (
                "".join(piece.split()) for piece in re.split(r"(?i)\bwith(?:\s+recursive)?\b", part, maxsplit=1)
            )


def _is_steady(node: Node) -> bool:
    """Whether the node compiles to the same SQL every time."""
    if "__dbt__cte__" in (node.compiled_code or "") or node.config.get("incremental_strategy") == "microbatch":
        return False
    return all(_STEADY_JINJA.match(tag) for tag in _JINJA.findall(node.raw_code))


def _tokens(sql: str) -> list[str]:
    sql = _STRING.sub("''", _EMPTY_WRAPPER.sub(r"\1", sql))
    return [token.rpartition(".")[2] for token in _TOKEN.findall(sql)]


def _one_extends_other(first: list[str], second: list[str]) -> bool:
    shorter, longer = sorted((first, second), key=len)
    remaining = iter(longer)
    return all(token in remaining for token in shorter)
