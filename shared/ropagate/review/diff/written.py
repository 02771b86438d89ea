"""Edits that dbt's artifacts do not show: of variables, and of properties that depend on the target."""

from collections.abc import Iterator, Mapping

from ropagate.lineage.model import BlindSpotKind
from ropagate.privacy.model import Table
from ropagate.privacy.settings import HARMLESS, PLACING, key_of
from ropagate.review.align.pair import Pair
from ropagate.review.changes import Action, Cause, Change, ChangeKind
from ropagate.review.edits import Edits
from ropagate.review.variables import edited_variables, variables_in
from ropagate.text import listing

_Entries = Mapping[str, Mapping[str, str]]

_DESCRIBING = frozenset(("owner", "label", "loader", "maturity", "deprecation_date", "external"))
_TESTS = frozenset(("tests", "data_tests"))
# With these, an entry that is clean on this target may stand for any table on another.
_POINTING = frozenset(("identifier", "depends_on"))


def written_changes(pair: Pair, edits: Edits) -> Iterator[Change]:
    before, after = edits.base.written, edits.head.written
    if before and after and before != after and pair.has_marks:
        yield from _of_variables(pair, edits)
        if before.by_target is not None and after.by_target is not None:
            yield from _of_properties(pair, before.by_target, after.by_target)


def _of_variables(pair: Pair, edits: Edits) -> Iterator[Change]:
    head, edited = edits.head, edited_variables(edits.base, edits.head) or {}
    unseen = {spot.node for spot in pair.after.blind_spots if spot.kind is BlindSpotKind.UNSEEN_CODE}
    unseen |= {uid for uid, table in pair.after.tables.items() if table.on_targets}
    for uid, node in head.nodes.items() if edited and head.written else ():
        in_hooks = variables_in(head, node, (*node.hooks, str(node.config.get("sql_header"))))
        in_code = variables_in(head, node, [node.raw_code]) & edited.keys()
        where = "SQL that this build did not compile"
        if node.has_query and in_code and edits.compiles_alike(uid):
            in_code = {name for name in in_code if edited.get(name) or uid in unseen}
        elif node.has_query:
            # The compiled SQL shows the edit, unless it is in a string: most that are rendered in count as noise.
            is_tested_alike = pair.tests.watched(uid) and pair.tests.own[uid] == pair.earlier_tests.own.get(uid)
            is_hidden = in_code and is_tested_alike and edits.compiles_alike(uid, but_for_strings=True)
            in_code, where = in_code if is_hidden else set(), "SQL that picks rows by consent or by special data"
        elif not uid.startswith("operation."):
            continue
        table = pair.after.tables.get(uid)
        if (names := sorted((in_hooks | in_code) & edited.keys())) and (not table or pair.is_near_data(table)):
            where = "a hook" if in_hooks & edited.keys() else where
            values = [head.written.variables.get(name) for name in names if head.written]
            what = f"the edited variable {listing(names)} in {where}"
            yield _change(pair, table, table.name if table else "The project", f"uses {what}", names, values)


def _of_properties(pair: Pair, before: _Entries, after: _Entries) -> Iterator[Change]:
    for entry in sorted(before.keys() | after.keys()):
        old, new = before.get(entry, {}), after.get(entry, {})
        keys = sorted(key for key in old.keys() | new.keys() if old.get(key) != new.get(key) and _matters(key))
        if not keys:
            continue
        name = entry.partition("/")[2]
        table = next((each for each in _tables_of(pair, entry) if pair.is_near_data(each)), None)
        may_point_anywhere = any(key in new and key.split("/")[0] in _POINTING for key in keys)
        if may_point_anywhere or table:
            what = f"has an edit to {listing((key.replace('/', '.') for key in keys), 3)}, which depends on the target"
            yield _change(pair, table, name, what, [entry], [(key, new.get(key)) for key in keys])


def _tables_of(pair: Pair, entry: str) -> list[Table]:
    section, _, name = entry.partition("/")
    if section != "exposures":
        return [each for each in pair.after.tables.values() if each.name == name]
    exposures = (each for each in pair.after.exposures.values() if each.name == name)
    return [pair.after.tables[uid] for each in exposures for uid in each.tables]


def _matters(path: str) -> bool:
    keys = [key_of(key) for key in path.split("/")]
    if _TESTS.intersection(keys):
        return keys[-1].startswith("store_failures")
    # A disabled node is in the manifest all the same.
    own = keys[2:] if keys[0] == "columns" else keys
    return not any(key in each for key in own[:2] for each in (HARMLESS, PLACING, _DESCRIBING, ("enabled", "tags")))


def _change(pair: Pair, table: Table | None, name: str, what: str, causes: list[str], values: object) -> Change:
    return pair.change(
        ChangeKind.BLIND_SPOT,
        Action.REVIEW,
        [causes, values],
        f"{name} {what}. What that does to personal data on another run is not known.",
        table,
        cause=Cause(" ".join(causes), "", table.file if table else ""),
    )
