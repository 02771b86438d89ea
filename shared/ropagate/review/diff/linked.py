"""Tables that come to be about people by their keys alone, and hashes that come to stand beside such a key."""

from collections.abc import Iterator

from ropagate.lineage.model import UNLISTED
from ropagate.privacy.category_names import CONSENT
from ropagate.privacy.model import LINKED, Analysis, Form, Table
from ropagate.privacy.obligations import plain
from ropagate.privacy.uses import readers_of
from ropagate.review.align.pair import Pair, column_of
from ropagate.review.changes import Action, Cause, Change, ChangeKind
from ropagate.review.diff.tables import of_use
from ropagate.review.wording import data_named
from ropagate.text import listing


def linked_changes(pair: Pair) -> Iterator[Change]:
    for earlier, table in pair.tables():
        if table.is_external:
            continue
        if earlier:
            yield from _reidentified(pair, earlier, table)
            yield from _now_by_person(pair, earlier, table)
        if not table.linked or pair.categories_in(table):
            continue
        if not earlier or not (earlier.linked or pair.categories_in(earlier)):
            yield _added(pair, table)
        elif pair.before.policy.activities:
            before, after = _outsiders(pair.before, earlier), _outsiders(pair.after, table)
            for key in sorted(after.keys() - before.keys()):
                cause = Cause(f"party.{key}", "")
                yield from of_use(
                    pair, table, ChangeKind.RECIPIENT_ADDED, key, "now gives {data} to ", after[key], cause
                )


def _outsiders(analysis: Analysis, table: Table) -> dict[str, str]:
    parties = (party for name in table.activities for party in analysis.policy.activities[name].recipients)
    return {plain(party.name): f"{party.name}, outside the organisation" for party in parties if party.outside}


def _is_passed_on(pair: Pair, table: Table) -> bool:
    return bool(readers_of(pair.after, table) or _outsiders(pair.after, table))


def _added(pair: Pair, table: Table) -> Change:
    is_passed_on = _is_passed_on(pair, table)
    return pair.change(
        ChangeKind.LINKED_ADDED,
        Action.REVIEW if is_passed_on else Action.RECORD,
        "linked",
        f"{table.name} now has rows about people, whom {listing(table.linked, 3)} can lead back to.",
        table,
        column=table.linked[0],
        categories=[LINKED],
        bindings=pair.bindings(table, (), [LINKED]) if is_passed_on else (),
    )


def _now_by_person(pair: Pair, earlier: Table, table: Table) -> Iterator[Change]:
    """As when a count for each diagnosis becomes a row for each patient. Its flows are the same."""
    if not table.linked or earlier.finds_person or UNLISTED in earlier.columns:
        return
    categories = pair.categories_in(table) & pair.categories_in(earlier)
    is_asked = _is_passed_on(pair, table) or any(map(pair.is_special, categories))
    if categories:
        flows = [flow for flow in pair.personal_data(table)[0] if flow.category in categories]
        yield pair.change(
            ChangeKind.LINKED_ADDED,
            Action.REVIEW if is_asked else Action.RECORD,
            ["by person", sorted(categories)],
            f"{table.name} now ties {data_named(pair.after, categories)} to a person, by {listing(table.linked, 3)}.",
            table,
            column=table.linked[0],
            categories=categories,
            bindings=pair.bindings(table, flows, categories) if is_asked else (),
        )


def _reach_of(table: Table, name: str) -> int:
    """Whom a column identifies: nobody, only those who consented, or everybody."""
    column = table.columns.get(name)
    return 0 if column is None else 1 if column.consents or any(f.category == CONSENT for f in column.flows) else 2


def _reidentified(pair: Pair, earlier: Table, table: Table) -> Iterator[Change]:
    for column in table.columns.values():
        was = column.reidentified_by and column_of(earlier, column.name)
        if not was or not any(flow.form is Form.PSEUDONYMISED for flow in was.flows):
            continue
        if _reach_of(earlier, was.reidentified_by) >= _reach_of(table, column.reidentified_by):
            continue
        beside = table.columns[column.reidentified_by]
        # A clear value that is new is asked about itself, and that question names the hash.
        if beside.flows and not column_of(earlier, beside.name):
            continue
        action = Action.REVIEW if _is_passed_on(pair, table) else Action.RECORD
        yield pair.change(
            ChangeKind.REIDENTIFIED,
            action,
            column.name.lower(),
            f"{table.name}.{column.name} is a hash, and is now re-identified by {column.reidentified_by} beside it.",
            table,
            column=column.name,
            flows=column.flows,
            bindings=pair.bindings(table, column.flows) if action is Action.REVIEW else (),
        )
