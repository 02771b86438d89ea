"""A seed, and a source that names its table, are one relation. Which of them is the origin depends on the target."""

from collections.abc import Sequence
from dataclasses import replace

from ropagate.artifacts.model import NodeKind
from ropagate.lineage.model import Lineage
from ropagate.privacy.model import Analysis, Flow, Origin, Table


def with_origins_of_head(before: Analysis, after: Analysis, base: Lineage, head: Lineage) -> Analysis:
    groups = {*base.twins} ^ {*head.twins}
    kinds = {uid: table.kind for side in (before, after) for uid, table in side.tables.items()}
    tables = dict(before.tables)
    flips: dict[Origin, Origin] = {}
    for group in sorted(groups):
        seeds = [uid for uid in group if kinds.get(uid) is NodeKind.SEED]
        sources = [uid for uid in group if kinds.get(uid) is NodeKind.SOURCE and uid in tables and uid in after.tables]
        for source in sources if seeds else ():
            was, now = _origins(tables[source]), _origins(after.tables[source])
            flips |= {was[key].folded: now[key] for key in was.keys() & now.keys() if was[key].node != now[key].node}
            for seed in seeds:
                if seed not in after.tables:
                    tables.pop(seed, None)
                elif seed not in tables and _origins(after.tables[seed]).keys() <= was.keys():
                    tables[seed] = after.tables[seed]
    if not flips:
        return before
    return replace(
        before,
        tables={uid: each if each.kind is NodeKind.SEED else _flipped(each, flips) for uid, each in tables.items()},
    )


def _origins(table: Table) -> dict[tuple[str, str], Origin]:
    return {(flow.column.lower(), flow.category): flow.origin for flow in table.flows}


def _flipped(table: Table, flips: dict[Origin, Origin]) -> Table:
    def flipped(flows: Sequence[Flow]) -> tuple[Flow, ...]:
        return tuple(flow._replace(origin=flips.get(flow.origin.folded, flow.origin)) for flow in flows)

    table = table.with_tested(lambda origin: flips.get(origin.folded, origin))
    return replace(
        table,
        columns={
            name: replace(each, flows=flipped(each.flows), ended=flipped(each.ended))
            for name, each in table.columns.items()
        },
    )
