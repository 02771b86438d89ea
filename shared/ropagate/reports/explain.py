"""Where one column's personal data comes from, and where it goes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from difflib import get_close_matches
from itertools import pairwise

from ropagate.errors import UnusableInput
from ropagate.lineage.model import UNLISTED, ColumnRef
from ropagate.privacy.model import FORM_RANK, Analysis, ColumnFacts, Flow, Form, Hop, Onward, Table
from ropagate.reports.escape import one_line
from ropagate.reports.inventory import came_from
from ropagate.reports.mermaid import Arrow, flowchart
from ropagate.reports.organisation import onward_words, readers_of
from ropagate.review.wording import column_named
from ropagate.text import listing

# Deeper levels keep this indent, or a long chain would run off the screen.
_DEEPEST_INDENT = 12


@dataclass(frozen=True, slots=True)
class Reached:
    parent: ColumnRef
    column: ColumnRef
    form: Form
    depth: int


@dataclass(frozen=True, slots=True)
class Explanation:
    analysis: Analysis
    column: ColumnRef
    flows: Sequence[Flow]
    # Depth first, each column once.
    downstream: tuple[Reached, ...]

    def name(self, column: ColumnRef) -> str:
        return column_named(self.analysis, *column)

    def exposures(self, node: str) -> list[str]:
        return [self.analysis.exposures[uid].name for uid in self.analysis.tables[node].exposures]

    def onward(self) -> dict[str, list[Onward]]:
        """By table. It is known which categories other projects take from it, and not from which column."""
        held = {flow.category for flow in self.flows}
        tables = (self.analysis.tables[each.node] for each in (self.column, *(one.column for one in self.downstream)))
        found = {table.unique_id: [each for each in readers_of(table) if held & {*each.categories}] for table in tables}
        return {node: readers for node, readers in found.items() if readers}


def explain(analysis: Analysis, name: str) -> Explanation:
    table, column = _find(analysis, name)
    ref = ColumnRef(table.unique_id, column.name)
    return Explanation(analysis, ref, column.flows or column.ended, tuple(_downstream(analysis, ref, column.flows)))


def _find(analysis: Analysis, name: str) -> tuple[Table, ColumnFacts]:
    wanted, _, column_name = name.lower().rpartition(".")
    tables = [each for each in analysis.tables.values() if wanted in (each.name.lower(), each.unique_id.lower())]
    tables = tables or [each for each in analysis.tables.values() if each.name.lower().rpartition(".")[2] == wanted]
    if len(tables) > 1:
        raise UnusableInput(
            f"{wanted} could be {listing(each.unique_id for each in tables)}.", "Name it by its unique id."
        )
    if not tables:
        hint = _did_you_mean(wanted or name, [each.name for each in analysis.tables.values()])
        raise UnusableInput(f"{name} names no column of a model or source.", hint or "Write it as MODEL.COLUMN.")
    columns = {each.lower(): column for each, column in tables[0].columns.items()}
    column = tables[0].columns.get(name.rpartition(".")[2]) or columns.get(column_name) or columns.get(UNLISTED)
    if column is None:
        hint = _did_you_mean(column_name, list(columns))
        raise UnusableInput(f"{tables[0].name} has no column {column_name}.", hint or f"It has {listing(columns, 12)}.")
    return tables[0], column


def _did_you_mean(word: str, known: list[str]) -> str:
    return "".join(f"Did you mean {match}?" for match in get_close_matches(word, known, n=1))


def _downstream(analysis: Analysis, start: ColumnRef, flows: Sequence[Flow]) -> Iterator[Reached]:
    origins = {flow.origin for flow in flows}
    children: dict[ColumnRef, list[Flow]] = defaultdict(list)
    for table in analysis.tables.values():
        for flow in sorted(table.flows, key=lambda each: FORM_RANK[each.form]):
            if flow.origin in origins and flow.via:
                is_inlined = analysis.tables[flow.via.node].is_ephemeral
                # The route through an ephemeral model is drawn through it, unless there are others beside it.
                for parent in {flow.via} if is_inlined and len(flow.feeders) < 2 else {flow.via, *flow.feeders}:
                    children[parent].append(flow)
    seen = {start}
    pending = [(start, flow, 1) for flow in reversed(children[start])]
    while pending:
        parent, flow, depth = pending.pop()
        if (column := ColumnRef(flow.node, flow.column)) not in seen:
            seen.add(column)
            yield Reached(parent, column, flow.form, depth)
            pending += [(column, child, depth + 1) for child in reversed(children[column])]


def explanation_json(explanation: Explanation) -> dict[str, object]:
    analysis = explanation.analysis
    nodes = dict.fromkeys([explanation.column.node, *(each.column.node for each in explanation.downstream)])
    return {
        "format_version": 1,
        **explanation.column._asdict(),
        "origins": [
            {
                "category": flow.category,
                "form": flow.form,
                "path": [asdict(hop) for hop in analysis.path(flow)],
                "came_from": came_from(analysis, flow.origin),
            }
            for flow in explanation.flows
        ],
        "downstream": [
            {**each.column._asdict(), "form": each.form, "from": each.parent._asdict()}
            for each in explanation.downstream
        ],
        "exposures": sorted({uid for node in nodes for uid in analysis.tables[node].exposures}),
        "other_projects": [
            {"node": node, **each._asdict()} for node, readers in explanation.onward().items() for each in readers
        ],
    }


def explanation_text(explanation: Explanation) -> str:
    name = one_line(explanation.name(explanation.column))
    if not explanation.flows:
        return f"No marked column reaches {name}."
    lines = []
    for flow in explanation.flows:
        lines += [one_line(f"{name} holds {flow.category}, {flow.form}:")]
        above = came_from(explanation.analysis, flow.origin)
        lines += [f"    {one_line(name)}" for name in above]
        lines += [_hop_line(number, hop) for number, hop in enumerate(explanation.analysis.path(flow), len(above))]
        lines += [""]
    if not explanation.downstream and not explanation.exposures(explanation.column.node):
        onward = _onward_lines(explanation)
        return "\n".join([*lines, f"It reaches no other column{' here' * bool(onward)}, and no exposure.", *onward])
    lines += ["Downstream:", f"  {name}{_read_by(explanation, explanation.column)}"]
    for each in explanation.downstream:
        label = one_line(f"{explanation.name(each.column)} ({each.form})")
        lines += [f"{'   ' * min(each.depth, _DEEPEST_INDENT)}└─ {label}{_read_by(explanation, each.column)}"]
    return "\n".join([*lines, *_onward_lines(explanation)])


def _hop_line(number: int, hop: Hop) -> str:
    expression = f" = {hop.expression}" if hop.expression else ""
    return f"  {'→' if number else ' '} " + one_line(f"{hop.table}.{hop.column} ({hop.form}){expression}")


def _read_by(explanation: Explanation, column: ColumnRef) -> str:
    return "".join(f"  ⇒ exposure {one_line(name)}" for name in explanation.exposures(column.node))


def _onward_lines(explanation: Explanation) -> list[str]:
    lines = [
        "  " + one_line(f"{explanation.analysis.tables[node].name} ⇒ {', '.join(onward_words(readers))}")
        for node, readers in explanation.onward().items()
    ]
    return ["", "Other projects take this kind of data from these tables:", *lines] if lines else []


def explanation_mermaid(explanation: Explanation) -> str:
    arrows: list[Arrow] = [
        (f"{start.table}.{start.column}", f"{end.table}.{end.column}", end.expression or end.form)
        for flow in explanation.flows
        for start, end in pairwise(explanation.analysis.path(flow))
    ]
    arrows += [
        (explanation.name(each.parent), explanation.name(each.column), each.form) for each in explanation.downstream
    ]
    arrows += [
        (explanation.name(column), f"exposure {name}", "")
        for column in (explanation.column, *(each.column for each in explanation.downstream))
        for name in explanation.exposures(column.node)
    ]
    arrows += [
        (name, explanation.name(ColumnRef(*flow.origin[:2])), "")
        for flow in explanation.flows
        for name in came_from(explanation.analysis, flow.origin)
    ]
    return flowchart(arrows, [explanation.name(explanation.column)])
