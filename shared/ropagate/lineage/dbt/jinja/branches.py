"""The SQL that a model would have on other runs, and what of its code cannot be seen at all."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from difflib import SequenceMatcher

from ropagate.artifacts.model import Node
from ropagate.lineage.dbt.hooks import THIS
from ropagate.lineage.dbt.jinja.context import Columns, Library
from ropagate.lineage.dbt.jinja.renderings import Renderer, compiled_one, renderings
from ropagate.lineage.dbt.jinja.unknowns import (
    BY_RUN,
    HOLE,
    OF_THE_PROJECT,
    Depends,
    Hole,
    Run,
    Unrenderable,
    unescaped,
    words_in,
)
from ropagate.lineage.dbt.left_out import Branches, Unseen, Variant
from ropagate.lineage.dbt.raw_code import code_words, without_comments, without_ephemerals
from ropagate.lineage.model import UNLISTED

# After these stands a value, not a column.
_BEFORE_VALUE = re.compile(
    r"(?:[<>=+/%-]|\b(?:limit|top|offset|interval|between|like|in\s*\(|sample\s*\w*\s*\(?)|\d\s*\*)\s*$", re.IGNORECASE
)
_BEFORE_NAME = re.compile(r"(?:_|\bas\s+)$", re.IGNORECASE)
_COMPILE = "To show it, compile on the target that takes it: `dbt compile --target NAME`."


def branches_of(
    node: Node, sql: str, library: Library, columns: Columns | None, *, with_latent: bool, is_stale: bool
) -> Branches:
    """`sql` is the compiled code. It is stale if an earlier build compiled it."""
    found = Branches()
    try:
        _explore(found, node, without_ephemerals(sql), library, columns, with_latent, is_stale)
    except Unrenderable:
        macros = [
            uid for uid in library.raw_code.macros_of(node) if uid.split(".")[1] in (node.package, library.project.name)
        ]
        code = " ".join([node.raw_code, *(library.project.macros[uid].code for uid in macros)])
        reason = f"Its Jinja may give other SQL on another run, and could not be followed. {_COMPILE}"
        found.unseen.append(Unseen(reason, frozenset(words_in(without_comments(code))), " ".join(code_words(code))))
    return found


def _explore(
    found: Branches, node: Node, sql: str, library: Library, columns: Columns | None, with_latent: bool, is_stale: bool
) -> None:
    as_compiled = Renderer(library, node.raw_code, node)
    start, texts, _ = compiled_one(as_compiled, as_compiled.first(), sql)
    render = Renderer(library, node.raw_code, node, columns) if columns else as_compiled
    render.holes = as_compiled.holes
    own = render({question: answer for question, (answer, _) in start.asked.items()})
    filler = _Filler(own, texts or {}, node)
    seen: dict[str, int | None] = {_words(sql): None}
    # A variable may have been set otherwise since a stale model was compiled. The kind of warehouse was not.
    latent = (OF_THE_PROJECT if is_stale else ~BY_RUN) if with_latent else Depends.NOTHING
    for run, is_first in [(own, True), *renderings(render, own, latent)]:
        found.statements += [filler.filled(each) for each in run.statements]
        holes = list(filler.unseen(run, is_stale=is_stale and node.package == library.project.name))
        is_off = not is_stale and _is_switched_off(run, own)
        found.unseen += map(_switched_off, holes) if is_off else holes
        other = filler.filled(run.text)
        words = _words(sql if run.text == start.text and texts is not None else other)
        if words not in seen:
            seen[words] = len(found.variants)
            parents = tuple(hole.node for hole in run.holes_in(run.text) if hole.node)
            unseen = replace(_difference(start, run), is_switched_off=is_off) if is_first else None
            found.variants.append(Variant(other, parents, unseen))
        found.places.append((tuple(sorted(name for name, answer in run.place.items() if answer)), seen[words]))


def _is_switched_off(run: Run, own: Run) -> bool:
    """Whether it needs a variable, or the warehouse, to be otherwise than they are."""
    return any(
        not depends & BY_RUN and own.asked.get(question, (answer,))[0] != answer
        for question, (answer, depends) in run.asked.items()
    )


def _switched_off(unseen: Unseen) -> Unseen:
    """What a variable will say there shows once it is switched on."""
    return replace(
        unseen, names=unseen.names - (set() if "columns" in unseen.code else {UNLISTED}), is_switched_off=True
    )


def _words(sql: str) -> str:
    return "".join(without_comments(sql).split())


def _difference(compiled: Run, other: Run) -> Unseen:
    """The words that only the other rendering has."""
    old, new = _spelled(compiled), _spelled(other)
    blocks = SequenceMatcher(None, old[:5000], new[:5000]).get_opcodes()
    added = [word for kind, _, _, start, end in blocks if kind != "equal" for word in new[start:end]] + new[5000:]
    reason = f"It has a branch that this build did not compile, and whose SQL could not be read. {_COMPILE}"
    return Unseen(reason, frozenset(words_in(" ".join(added))), " ".join(sorted(added)))


def _spelled(run: Run) -> list[str]:
    return code_words(HOLE.sub(lambda found: " ".join(sorted(run.holes_in(found[0])[0].names)) or "_", run.text))


class _Filler:
    def __init__(self, run: Run, texts: Mapping[int, str], node: Node) -> None:
        self._run, self._texts, self._node = run, texts, node

    def filled(self, text: str) -> str:
        return HOLE.sub(self._text, text)

    def _text(self, found: re.Match[str]) -> str:
        (hole,) = self._run.holes_in(found[0])
        if int(found[1]) in self._texts and not (hole.node and not self._texts[int(found[1])]):
            return self._texts[int(found[1])]
        relation = self._node.relation
        if hole.default == THIS and relation:
            return relation.identifier if hole.node == "" else f"{relation.schema}.{relation.identifier}"
        if hole.default is not None:
            return hole.default
        return "" if hole.key.startswith("for ") else "some_name" if _is_name(found) else "0"

    def unseen(self, run: Run, *, is_stale: bool) -> Iterator[Unseen]:
        """The holes that stand where a column may, and whose text another run may change."""
        text = without_comments(run.text)
        for found in HOLE.finditer(text):
            (hole,) = run.holes_in(found[0])
            compiled = self._texts.get(int(found[1]))
            if hole.node or (not hole.is_code and _is_value(found)):
                continue
            if reason := _doubt(hole, compiled, self._node.name, is_stale=is_stale):
                # A setting that stands for code can say anything.
                is_open = not hole.is_code and hole.depends & (Depends.ENVIRONMENT | Depends.VARIABLE)
                lists_columns = "columns" in hole.key or "columns" in hole.names or hole.key.startswith("for VARIABLE")
                names: Collection[str] = {UNLISTED} if is_open or lists_columns else hole.names
                yield Unseen(
                    reason,
                    frozenset(names),
                    HOLE.sub("", unescaped(hole.key)),
                )


def _doubt(hole: Hole, compiled: str | None, name: str, *, is_stale: bool) -> str:
    if hole.depends & Depends.ENVIRONMENT:
        return "Part of its SQL comes from an environment variable, which another run may set otherwise."
    if hole.depends & BY_RUN:
        return f"Part of its SQL comes from the target or the run. {_COMPILE}"
    if hole.depends & Depends.VARIABLE and is_stale:
        return f"Part of its SQL comes from a variable, and it was not compiled. Run `dbt compile --select {name}`."
    if hole.depends & Depends.WAREHOUSE and hole.is_code and not compiled:
        return (
            "Part of its SQL comes from what the warehouse holds. Run `dbt build --empty` on its parents, then compile."
        )
    if compiled is None and hole.default is None:
        return f"A branch that this build did not compile has SQL that is not known here. {_COMPILE}"
    return ""


def _is_name(found: re.Match[str]) -> bool:
    before, after = found.string[max(found.start() - 40, 0) : found.start()], found.string[found.end() :]
    return after.startswith((".", "_")) or bool(_BEFORE_NAME.search(before))


def _is_value(found: re.Match[str]) -> bool:
    before = found.string[: found.start()]
    is_schema = found.string[found.end() :].lstrip('"`_abcdefghijklmnopqrstuvwxyz').startswith(".")
    return before.count("'") % 2 == 1 or is_schema or bool(_BEFORE_VALUE.search(before[-40:]))
