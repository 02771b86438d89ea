"""Flows that one target had and that another gains, as when a branch for development comes to run in production."""

import re
from collections.abc import Iterator

from ropagate.privacy.category_names import CONSENT
from ropagate.privacy.model import Flow, Form, HeldOnTarget, Origin, Table
from ropagate.review.align.pair import Pair
from ropagate.review.changes import Action, Cause, Change, ChangeKind
from ropagate.review.wording import FORMS, data_named, origin_named

# Any other test may compare with a secret.
_OF_NAME = re.compile(r"target\.name is '([\w-]+)'")


def target_changes(pair: Pair) -> Iterator[Change]:
    for uid, table in pair.after.tables.items():
        if (earlier := pair.before.tables.get(uid)) and earlier.on_targets:
            later = table.on_targets or (_everywhere(table),)
            for holds in sorted({each.holds for each in (*earlier.on_targets, *later)}):
                was, now = _on(holds, earlier.on_targets), _on(holds, later)
                yield from _widened(pair, earlier, table, holds, was, now) if was and now else ()


def _everywhere(table: Table) -> HeldOnTarget:
    flows = tuple((flow.column.lower(), flow.origin.folded, flow.form) for flow in table.flows)
    return HeldOnTarget((), flows, tuple(each.origin.folded for each in table.conditions))


def _on(holds: tuple[str, ...], targets: tuple[HeldOnTarget, ...]) -> HeldOnTarget | None:
    """Code that never asks whether the target is `prod` does there what it does on any other."""
    asked = {name for each in targets for name in each.holds}
    return next((each for each in targets if set(each.holds) == asked.intersection(holds)), None)


def _widened(
    pair: Pair, earlier: Table, table: Table, holds: tuple[str, ...], was: HeldOnTarget, now: HeldOnTarget
) -> Iterator[Change]:
    names = [found[1] for each in holds if (found := _OF_NAME.fullmatch(each))]
    place = f"on the target {names[0]}" if names else "on some targets"
    cause = Cause(f"targets of {table.unique_id}", f"{table.name} now takes another branch {place}.", table.file)
    before = {(column, origin): form for column, origin, form in was.flows}
    anywhere, flows = _by_place(earlier), _by_place(table)
    for column, origin, form in now.flows:
        key = column, origin
        # What no target had is asked about as a new or wider flow.
        is_known = key in anywhere and not form.is_wider_than(anywhere[key].form)
        if (
            is_known
            and key in flows
            and form is not Form.AGGREGATED
            and (key not in before or form.is_wider_than(before[key]))
        ):
            flow, data = flows[key]._replace(form=form), data_named(pair.after, [origin.category])
            yield pair.change(
                ChangeKind.FORM_WIDENED,
                Action.REVIEW,
                [holds, flow.key, form],
                f"{table.name}.{flow.column} now holds {data} {FORMS[form]} {place} too.",
                table,
                column=flow.column,
                flows=[flow],
                bindings=pair.bindings(table, [flow]),
                cause=cause,
            )
    # A condition that no target has any more is asked about as one that is dropped.
    for origin in sorted({*was.tested} - {*now.tested}) if table.on_targets and pair.categories_in(table) else ():
        if origin.category == CONSENT or pair.is_special(origin.category):
            summary = f"{table.name} drops its condition on {origin_named(pair.before, origin)} {place}."
            yield pair.change(
                ChangeKind.CONDITION_CHANGED,
                Action.REVIEW,
                [holds, origin],
                summary,
                table,
                categories=[origin.category],
                cause=cause,
            )


def _by_place(table: Table) -> dict[tuple[str, Origin], Flow]:
    return {(flow.column.lower(), flow.origin.folded): flow for flow in table.flows}
