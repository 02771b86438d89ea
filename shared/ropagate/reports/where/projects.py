"""The answers of `where` across several dbt projects.

Both take each project's ledger, analysed with the others' summaries, under the name by which those know it. The JSON is
that of one project, with `projects` beside it and a `project` in each table, blind spot and claim.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from functools import partial

from ropagate.errors import UnusableInput
from ropagate.graph import reach, reversed_edges
from ropagate.privacy.model import Analysis, ExposureFacts, Table
from ropagate.privacy.projects.model import TableId
from ropagate.reports.escape import one_line
from ropagate.reports.inventory import anonymity_claims, blind_spot_lines, category_of
from ropagate.reports.organisation import builders, in_project, is_among
from ropagate.reports.where.data import FORMAT_VERSION, REFILLED, Json, copies_of, feeders_of, held_by, plain
from ropagate.reports.where.names import Holder, best_matches, find_categories, holders_in, no_holder, sent_to
from ropagate.review.flow_status import FlowStatuses

Ledgers = Mapping[str, FlowStatuses]


def where_category_across(ledgers: Ledgers, category: str) -> Json:
    """As `where_category`. A table that one project builds and another reads is listed once, under its builder."""
    analyses = {project: ledgers[project].analysis for project in sorted(ledgers)}
    whole = _as_one(analyses)
    wanted = find_categories(whole, category)
    answers = {project: copies_of(ledgers[project], wanted) for project in analyses}
    listed = {
        (project, table["unique_id"]): table | {"project": project, "holds": kind == "tables"}
        for project, answer in answers.items()
        for kind in ("tables", "linked_tables")
        for table in answer[kind]
    }
    for read, builder in builders(analyses).items():
        theirs = listed.pop(read, None)
        if theirs and not (builder in listed and _table(analyses, read).is_borrowed):
            identity = {"project": builder[0], "unique_id": builder[1], "name": _table(analyses, builder).name}
            listed[builder] = _joined(listed[builder], theirs) if builder in listed else theirs | identity
    _add_refills(listed, analyses, wanted)
    holding = {key for key, table in listed.items() if table.pop("holds")}
    return _heading(analyses) | {
        "category": asdict(category_of(whole, wanted[0])),
        "categories": [asdict(category_of(whole, each)) for each in wanted],
        "tables": [table for key, table in listed.items() if key in holding],
        "linked_tables": [table for key, table in listed.items() if key not in holding],
        **{
            kind: [each | {"project": project} for project, answer in answers.items() for each in answer[kind]]
            for kind in ("blind_spots", "claimed_anonymous")
        },
    }


def where_held_across(ledgers: Ledgers, name: str) -> Json:
    """As `where_held`. Where several projects have the name, "pharmacy:customers" picks one."""
    analyses = {project: ledgers[project].analysis for project in sorted(ledgers)}
    built = builders(analyses)
    project, uid = _find(analyses, built, name)
    holder: Holder = analyses[project].exposures.get(uid) or analyses[project].tables[uid]
    nodes = holder.tables if isinstance(holder, ExposureFacts) else (uid,)
    tables = [(project, node) for node in sorted(nodes) if node in analyses[project].tables]
    # What a reading project says of the table counts too: its own marks, and its own activities' recipients.
    tables += [read for read, its in built.items() if its == (project, uid) and not _table(analyses, read).is_borrowed]
    answer = held_by(holder, [(ledgers[each[0]], _table(analyses, each)) for each in tables])
    answer["tables"] = [table | {"project": each[0]} for each, table in zip(tables, answer["tables"], strict=True)]
    if isinstance(holder, Table):
        answer["tables"] = [_held_once(*answer["tables"])]
    above = reach(tables, _edges(analyses, lambda table: table.reads))
    spots = [(owner, line) for owner, analysis in analyses.items() for line in blind_spot_lines(analysis)]
    claims = [(owner, line) for owner, analysis in analyses.items() for line in anonymity_claims(analysis)]
    for kind, found in (("blind_spots", spots), ("claimed_anonymous", claims)):
        answer[kind] = [plain(line) | {"project": owner} for owner, line in found if (owner, line.node) in above]
    return _heading(analyses) | {"project": project} | answer


def _heading(analyses: Mapping[str, Analysis]) -> Json:
    return {"format_version": FORMAT_VERSION, "project": ", ".join(analyses), "projects": list(analyses)}


def _table(analyses: Mapping[str, Analysis], table: TableId) -> Table:
    return analyses[table[0]].tables[table[1]]


def _as_one(analyses: Mapping[str, Analysis]) -> Analysis:
    """Only for looking up names."""
    return Analysis(
        "",
        {in_project(project, uid): table for project, each in analyses.items() for uid, table in each.tables.items()},
        {in_project(project, uid): one for project, each in analyses.items() for uid, one in each.exposures.items()},
        {name: category for each in analyses.values() for name, category in each.categories.items()},
    )


def _find(analyses: Mapping[str, Analysis], built: Mapping[TableId, TableId], name: str) -> TableId:
    def among(projects: Iterable[str], wanted: str) -> set[TableId]:
        holders: list[tuple[str, Holder]] = [
            (project, each) for project in projects for each in holders_in(analyses[project])
        ]
        matches = {id(each) for each in best_matches([each for _, each in holders], wanted)}
        keys = ((project, each.unique_id) for project, each in holders if id(each) in matches)
        return {built.get(key, key) for key in keys}

    found = among(analyses, name)
    for project in () if found else analyses:
        if name.startswith((f"{project}:", f"{project}.")):
            found |= among([project], name[len(project) + 1 :].strip())
    if len(found) > 1:
        raise UnusableInput(
            f'"{one_line(name)}" names more than one table or exposure.',
            f"Ask for one of: {', '.join(sorted(f'{project}:{uid}' for project, uid in found))}.",
        )
    if not found:
        tables = [in_project(project, table) for project, each in analyses.items() for table in sent_to(each, name)]
        raise no_holder(_as_one(analyses), name, tables)
    return found.pop()


def _joined(own: Json, theirs: Json) -> Json:
    """The builder's entry, with what only a reader of the table says."""
    names = {each["name"].lower() for each in own["columns"]}
    return own | {
        "holds": own["holds"] or theirs["holds"],
        "columns": own["columns"] + [each for each in theirs["columns"] if each["name"].lower() not in names],
        "activities": own["activities"] + [in_project(theirs["project"], each) for each in theirs["activities"]],
        "recipients": own["recipients"] + [each for each in theirs["recipients"] if each not in own["recipients"]],
    }


def _held_once(own: Json, *others: Json) -> Json:
    def key(held: Json) -> tuple[str, str]:
        return (held["column"] or "").lower(), held["category"]

    known = set(map(key, own["holds"]))
    more = {key(held): held for other in others for held in other["holds"] if key(held) not in known}
    activities = [in_project(other["project"], name) for other in others for name in other["activities"]]
    return own | {"holds": [*own["holds"], *more.values()], "activities": own["activities"] + activities}


def _edges(analyses: Mapping[str, Analysis], parents: Callable[[Table], Iterable[str]]) -> dict[TableId, list[TableId]]:
    return {
        (project, uid): [
            *((project, each) for each in parents(table)),
            *(each for each in table.upstream if is_among(analyses, each)),
        ]
        for project, analysis in analyses.items()
        for uid, table in analysis.tables.items()
    }


def _add_refills(listed: Mapping[TableId, Json], analyses: Mapping[str, Analysis], wanted: list[str]) -> None:
    """A snapshot in one project puts an erased person back into the tables of the next."""
    keeping = [key for key, table in listed.items() if table["outlives_rebuild"] not in (None, REFILLED)]
    for holds, categories in ((True, wanted), (False, [])):
        below = reversed_edges(_edges(analyses, partial(feeders_of, wanted=categories)))
        for key in (each for each in keeping if listed[each]["holds"] or not holds):
            for other in reach([key], below) & listed.keys():
                if other[0] != key[0] and (table := listed[other])["holds"] == holds:
                    table["refilled_from"] = [*table["refilled_from"], in_project(key[0], listed[key]["name"])]
                    table["outlives_rebuild"] = table["outlives_rebuild"] or REFILLED
