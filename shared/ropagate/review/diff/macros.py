"""Macros that no model calls by name, and that can move data all the same."""

import re
from collections.abc import Iterator

from ropagate.digest import digest
from ropagate.lineage.dbt.raw_code import code_words, without_comments
from ropagate.review.align.pair import Pair
from ropagate.review.changes import Action, Cause, Change, ChangeKind
from ropagate.review.edits import Edits

# dbt calls these itself for every model, in place of its own.
_OVERRIDES = re.compile(
    r"materialization_(?:table|view|incremental|snapshot|seed|test|materialized_view)_\w+|statement|run_hooks"
    r"|(?:\w+__)?(?:create_(?:table|view)_as|get_\w+_sql|apply_grants|persist_docs|rename_relation|snapshot_merge_sql)"
)
# The compiled SQL shows what they do, but only on this target.
_FINDING_TABLES = ("ref", "source")
_BY_RUN = re.compile(r"\b(?:target\s*\.\s*name|env_var)\b")
_PLACING = re.compile(r"(?:\w+__)?generate_(?:schema|alias|database)_name")
_TESTING = re.compile(r"(?:\w+__)?test_\w+")
_RUNS_SQL = re.compile(r"\b(?:run_query|statement|adapter\s*\.\s*execute)\b")
_MOVES_DATA = re.compile(
    r"\b(?:unload|copy|export|insert|merge|grant|create\b[^;]*?\b(?:as|clone)|select)\b", re.IGNORECASE
)


def macro_changes(pair: Pair, edits: Edits) -> Iterator[Change]:
    head, has_marks = edits.head, pair.has_marks
    edited = sorted(uid for uid in edits.changed_macros if uid in head.macros and uid.startswith(f"macro.{head.name}."))
    called = (
        {macro for node in head.nodes.values() for macro in head.macros_of(node)} if edited and has_marks else set()
    )
    for uid in edited if has_marks else ():
        macro, name = head.macros[uid], uid.rpartition(".")[2]
        words = code_words(macro.code)
        if _TESTING.fullmatch(name) or (uid in edits.base.macros and words == code_words(edits.base.macros[uid].code)):
            continue
        code = without_comments(macro.code)
        is_override = _OVERRIDES.fullmatch(name) and (not name.startswith("get_") or _is_dbts(name, edits))
        if _PLACING.fullmatch(name):
            action, what = Action.RECORD, "decides where tables are built, and may move them on any target"
        elif is_override or (name in _FINDING_TABLES and _BY_RUN.search(code)):
            action, what = Action.REVIEW, "takes the place of dbt's own for every model, and what it does is not known"
        elif uid not in called and _RUNS_SQL.search(code) and _MOVES_DATA.search(code):
            action, what = Action.NOTIFY, "runs SQL that may read or move personal data, whenever somebody runs it"
        elif uid not in called and (dispatcher := f"macro.{head.name}.{name.partition('__')[2]}") in called:
            users = (each for node, each in pair.after.tables.items() if dispatcher in head.macros_of(head.nodes[node]))
            action = Action.REVIEW if any(map(pair.is_near_data, users)) else Action.NOTIFY
            what = "is used only on another kind of warehouse, so its SQL was not traced"
        else:
            continue
        shown = re.sub(r"^materialization_(\w+)_[^_]+$", r"for the materialisation \1", name)
        summary = f"The new or edited macro {shown} {what}."
        yield pair.change(
            ChangeKind.MOVED if action is Action.RECORD else ChangeKind.BLIND_SPOT,
            action,
            [uid, digest(words)],
            summary,
            cause=Cause(uid, "", macro.file),
        )


def _is_dbts(name: str, edits: Edits) -> bool:
    return f"macro.dbt.{name}" in edits.head.macros
