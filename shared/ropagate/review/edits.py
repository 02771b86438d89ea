"""What the engineers edited between two builds, as against what only came out otherwise."""

from collections.abc import Collection
from difflib import SequenceMatcher
from functools import cached_property
from operator import attrgetter

from ropagate.artifacts.model import Node, Offstage, Project
from ropagate.lineage.dbt.raw_code import code_words
from ropagate.privacy.model import Table
from ropagate.review.align.pair import Pair
from ropagate.review.align.renames import Renames
from ropagate.review.unchanged import changed_macros
from ropagate.review.variables import edited_variables, variables_in
from ropagate.text import listing

# Matching lines takes time with the square of their number.
_MOST_LINES = 2000


class Edits:
    def __init__(self, base: Project, head: Project, renames: Renames, pair: Pair) -> None:
        self.base, self.head, self._pair = base, head, pair
        self._former = {new: old for old, new in renames.nodes.items()}
        self._is_edited: dict[str, bool] = {}

    def earlier(self, uid: str) -> Node | None:
        return self.base.nodes.get(self._former.get(uid, uid))

    def is_new(self, uid: str) -> bool:
        return uid in self.head.nodes and self.earlier(uid) is None

    def state(self, uid: str) -> str:
        """Of an edited node, as it reads after "is"."""
        node, earlier = self.head.nodes.get(uid), self.earlier(uid)
        if node is None:
            return "disabled" if uid in (self.head.offstage or Offstage()).disabled else "deleted"
        if earlier is None:
            return "enabled" if uid in (self.base.offstage or Offstage()).disabled else "new"
        if node.stores_failures > earlier.stores_failures:
            return "now set to store failing rows"
        is_same = node.has_query and node.raw_code == earlier.raw_code and not any(self.parents(uid))
        return "configured otherwise" if is_same else "edited"

    def is_edited(self, uid: str) -> bool:
        """Whether the node is new or gone, or its own code, parents or settings differ."""
        if uid not in self._is_edited:
            node, earlier = self.head.nodes.get(uid), self.earlier(uid)
            self._is_edited[uid] = (
                node is None
                or earlier is None
                or any(self.parents(uid))
                or (node.raw_code != earlier.raw_code and code_words(node.raw_code) != code_words(earlier.raw_code))
                or (node.materialized, node.hooks, node.tags) != (earlier.materialized, earlier.hooks, earlier.tags)
                or node.stores_failures != earlier.stores_failures
                or self._has_other_settings(uid)
            )
        return self._is_edited[uid]

    def has_other_rows(self, uid: str) -> bool:
        """Of a seed."""
        node, earlier = self.head.nodes.get(uid), self.earlier(uid)
        return bool(node and earlier and node.checksum != earlier.checksum)

    def replacement(self, uid: str) -> str:
        """For a new table that would be a deleted one under another name: that one, and what stands against it."""
        table = self._pair.after.tables.get(uid) if self.is_new(uid) else None
        earlier = self._deleted.get(_outline(table)) if table and table.reads else None
        if not table or not earlier:
            return ""
        before, after = self._pair.earlier_tests.guards(earlier.unique_id), self._pair.tests.guards(uid)
        differences = {
            "other conditions on consent or special data": before != after,
            "other filters": before == after and earlier.filters != table.filters,
            "longer storage": table.storage.is_wider_than(earlier.storage),
            "other activities": earlier.activities != table.activities,
        }
        found = [name for name, differs in differences.items() if differs]
        return f"{earlier.name}, but with {listing(found)}" if found else ""

    @cached_property
    def _deleted(self) -> dict[object, Table]:
        return {_outline(each): each for uid, each in self._pair.before.tables.items() if uid not in self.head.nodes}

    def _has_other_settings(self, uid: str) -> bool:
        before, after = self._pair.before.tables.get(uid), self._pair.after.tables.get(uid)
        facts = attrgetter("settings", "protections", "storage", "place")
        return bool(before and after) and facts(before) != facts(after)

    def parents(self, uid: str) -> tuple[list[str], list[str]]:
        """The names of the tables that the node reads now and did not, and the other way round."""
        before, after = self._pair.before.tables, self._pair.after.tables
        if uid not in before or uid not in after or after[uid].is_external:
            return [], []
        old, new = set(before[uid].reads) - {uid}, set(after[uid].reads) - {uid}
        return [after[each].name for each in sorted(new - old)], [
            before[each].name for each in sorted(old - new) if each in before
        ]

    def compiles_alike(self, uid: str, *, but_for_strings: bool = False) -> bool:
        """Whether both builds compiled the node to the same SQL, but for the names of databases and schemas."""
        node, earlier = self.head.nodes.get(uid), self.earlier(uid)
        if not (node and earlier and node.compiled_code and earlier.compiled_code) or node.language != "sql":
            return False
        one, other = (
            [word for word in self._words(sql) if not (but_for_strings and word.startswith("'"))]
            for sql in (node.compiled_code, earlier.compiled_code)
        )
        return one == other

    def _words(self, sql: str) -> list[str]:
        words = code_words(sql)
        places = [
            word.strip('"').lower() in self._places and "." in words[at + 1 : at + 3] for at, word in enumerate(words)
        ]
        return ["" if is_place else word for word, is_place in zip(words, places, strict=True)]

    @cached_property
    def _places(self) -> set[str]:
        names = (node.relation for side in (self.base, self.head) for node in side.nodes.values() if node.relation)
        return {part.lower() for name in names for part in (name.database, name.schema)}

    def macros(self, uid: str) -> list[str]:
        """The edited macros that the node calls, directly or not."""
        node = self.head.nodes.get(uid)
        return sorted(self.changed_macros & self.head.macros_of(node)) if node and self.changed_macros else []

    def variables(self, uid: str) -> list[str]:
        """The edited variables that the node uses, as far as that is known."""
        node, edited = self.head.nodes.get(uid), edited_variables(self.base, self.head)
        return sorted(variables_in(self.head, node, [node.raw_code]) & edited.keys()) if node and edited else []

    @cached_property
    def changed_macros(self) -> set[str]:
        return changed_macros(self.base, self.head)

    def line(self, uid: str, columns: Collection[str]) -> int:
        """The edited line that names one of the columns, else the first edited one."""
        node, earlier = self.head.nodes.get(uid), self.earlier(uid)
        return edited_line(earlier.raw_code if earlier else "", node.raw_code if node else "", columns)


def _outline(table: Table) -> object:
    return table.reads, frozenset(map(str.lower, table.columns))


def edited_line(before: str, after: str, columns: Collection[str] = ()) -> int:
    old, new = ([line.strip().lower() for line in code.split("\n")[:_MOST_LINES]] for code in (before, after))
    blocks = [block for block in SequenceMatcher(None, old, new).get_opcodes() if block[0] != "equal"]
    edited = [min(place, len(new) - 1) for _, _, _, start, end in blocks for place in range(start, max(end, start + 1))]
    names = {name.lower() for name in columns}
    naming = (place for place in edited if names.intersection(code_words(new[place])))
    return next(naming, edited[0] if edited else 0) + 1
