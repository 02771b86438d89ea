"""Writes the two scripts. The person's identifiers appear only as strings, and never in a comment."""

from collections.abc import Iterable, Iterator, Sequence
from textwrap import indent

from ropagate.privacy.handles.model import Access
from ropagate.reports.sql import comment
from ropagate.reports.subject import notes
from ropagate.reports.subject.matching import all_of, is_not
from ropagate.reports.subject.plan import Part, Plan


def access_script(plan: Plan) -> str:
    parts = [part for part in plan.parts if part.own]
    selects = [
        f"{_heading(part)}\nselect {plan.sql.literal(part.label)} as ropagate_table, found.*\n"
        f"from {_name(plan, part)} as found\nwhere {part.own};"
        for part in parts
    ]
    header = [
        comment(f"One person's data in {plan.statuses.analysis.project}, as ropagate has traced it."),
        comment("Run it in one session. It changes none of your tables."),
        comment("Before you hand the rows over, take out what they say about other people (Article 15(4))."),
        *notes.article_15(plan),
        *notes.not_searched(plan, for_erasure=False),
        *notes.out_of_reach(plan, for_erasure=False),
    ]
    return _script(plan, header, *_gathering(plan, [part.own for part in parts]), *selects)


def erasure_script(plan: Plan) -> str:
    sql, erased = plan.sql, plan.in_order_of_erasure()
    left = list(_what_is_left(plan))
    header = [
        comment(f"Erases one person from {plan.statuses.analysis.project}, as ropagate has traced it."),
        comment("Run the access script first, to see which rows are meant. Run this in one session, between dbt runs."),
        *(
            []
            if sql.transaction
            else [comment("This warehouse cannot undo it as a whole. If it stops, go on from there.")]
        ),
        *notes.kept(plan),
        *notes.not_searched(plan, for_erasure=True),
        *notes.refilled(plan),
        *notes.out_of_reach(plan, for_erasure=True),
        *notes.article_19(plan),
    ]
    gathering = list(_gathering(plan, [*(part.own for part in erased), *left]))
    body = []
    for group in _by_transaction(plan, erased):
        statements = [*gathering, *(f"{_heading(p)}\ndelete from {_name(plan, p)}\nwhere {p.own};" for p in group)]
        body += [f"{sql.transaction[0]};", *statements, f"{sql.transaction[1]};"] if sql.transaction else statements
        gathering = []
    counts = "\nunion all\n".join(left or ["select '' as table_name, '' as reason, 0 as rows_left"])
    result = (
        f"{comment('What is left in the tables that were searched. If this gives no row, nothing is.')}\n"
        f"select table_name, reason, rows_left\nfrom (\n{indent(counts, '    ')}\n) as counts\nwhere rows_left > 0\n"
        "order by table_name, reason;"
    )
    return _script(plan, header, *body, result)


def _script(plan: Plan, header: Iterable[str], *body: str) -> str:
    sql = plan.sql
    columns = f"key_kind {sql.text_type}, key_value {sql.text_type}"
    start = "\n".join(f"{each.format(name=sql.scratch, columns=columns)};" for each in sql.make_scratch)
    end = [] if sql.is_scratch_temporary else [f"drop table {sql.scratch};"]
    return "\n\n".join(["\n".join(header), start, *body, *end]) + "\n"


def _gathering(plan: Plan, conditions: Sequence[str]) -> Iterator[str]:
    sql = plan.sql
    yield comment("First, all of the person's keys.")
    for given in plan.request.given:
        for kind, value in given.gathered().items():
            text = f"lower({sql.literal(value)})" if given.is_identifier else sql.literal(value)
            yield f"insert into {sql.scratch}\nselect {sql.literal(kind)}, {text};"
    yield from (f"{statement};" for statement in plan.search.statements(conditions))


def _by_transaction(plan: Plan, parts: Sequence[Part]) -> list[list[Part]]:
    """One of DuckDB's can write to only one database."""
    groups: dict[str, list[Part]] = {}
    for part in parts:
        groups.setdefault(part.place.handle.name[0].lower() if plan.sql.name == "duckdb" else "", []).append(part)
    return list(groups.values()) or [[]]


def _what_is_left(plan: Plan) -> Iterator[str]:
    for part in (part for part in plan.parts if part.access is not Access.VIEW):
        conditions = {"kept under a legal obligation" if part.is_kept else "NOT ERASED": part.own}
        if part.anywhere != part.own:
            conditions["mentions the person"] = all_of([part.anywhere, part.own and is_not(part.own)])
        if part.perhaps:
            conditions[notes.PERHAPS] = all_of([part.perhaps, part.own and is_not(part.own)])
        for reason, condition in conditions.items():
            if condition:
                yield (
                    f"select {plan.sql.literal(part.label)} as table_name, {plan.sql.literal(reason)} as reason, "
                    f"count(*) as rows_left\nfrom {_name(plan, part)}\nwhere {condition}"
                )


def _name(plan: Plan, part: Part) -> str:
    return plan.sql.relation(part.place.handle.name)


def _heading(part: Part) -> str:
    is_doubtful = part.place.handle.is_left_behind or part.place.handle.is_catalogued is False
    return comment(part.label + (". If this table does not exist, take out the statements that name it." * is_doubtful))


SCRIPTS = {"access": access_script, "erase": erasure_script}
