"""The answers of `where` for a terminal. They are written from the JSON, so files and the service read alike."""

from collections.abc import Iterator
from datetime import datetime

from ropagate.labels import FLOW_STATUSES, LASTING_COPIES
from ropagate.privacy.model import Category
from ropagate.privacy.obligations import Recipient
from ropagate.reports import labels
from ropagate.reports.escape import one_line
from ropagate.reports.record.cells import Facts, lines, review_cell
from ropagate.reports.record.formats.text import fact_lines
from ropagate.reports.where.data import LEFT_BEHIND, REFILLED, Json
from ropagate.review.flow_status import FlowStatus
from ropagate.text import counted, listing


def category_text(answer: Json) -> str:
    label = one_line(
        listing(labels.category_words(_category(each)) for each in answer.get("categories", [answer["category"]]))
    )
    tables, linked = answer["tables"], answer.get("linked_tables", [])
    if not tables:
        return "\n".join([f"No table is known to hold {label}.", *_caveats(answer)])
    text = [f"{label[:1].upper()}{label[1:]}: in {counted(len(tables), 'table')}"]
    for table in tables:
        text += ["", _title(table), *fact_lines(_copy_facts(table))]
    if linked:
        text += ["", "Also personal data, as their rows carry a person's key:"]
        text += [f"  {_linked(each)}" for each in linked]
    lasting = [table for table in (*tables, *linked) if table["outlives_rebuild"]]
    text += [
        "",
        "Erasing at the source and rebuilding does not reach:" if lasting else "No known copy outlives a rebuild.",
    ]
    text += [f"  {one_line(_why_it_lasts(each))}" for each in lasting]
    return "\n".join([*text, *_caveats(answer)])


def _name(line: Json, key: str = "name") -> str:
    """Only in an answer across projects does a line have a project."""
    return f"{line[key]} (in {line['project']})" if "project" in line else str(line[key])


def _linked(table: Json) -> str:
    return f"{_title(table)}; its rows are linked to a person by {one_line(', '.join(table['linked_by']))}"


def _why_it_lasts(table: Json) -> str:
    reason = table["outlives_rebuild"]
    detail = {REFILLED: ", ".join(table.get("refilled_from", ())), LEFT_BEHIND: table["relation"]}.get(reason)
    return f"{_name(table)}: {LASTING_COPIES[reason]}" + (f" ({detail})" if detail else "")


def held_text(answer: Json) -> str:
    name, is_exposure = one_line(answer["name"]), answer["kind"] == "exposure"
    if not answer["categories"]:
        keys = [_linked(table) for table in answer["tables"] if table.get("linked_by")]
        return "\n".join([f"{name} holds no marked personal data.", *keys, *_caveats(answer)])
    text = [f"{name} can read all that is in its tables:" if is_exposure else f"{name} holds:"]
    text += fact_lines(
        {
            "Personal data": lines(*map(_category_summary, answer["categories"])),
            "Data subjects": lines(", ".join(answer["data_subjects"]) or "not recorded"),
            "Recipients": lines(*_recipients(answer)),
            "Owner": lines(answer["owner"]),
            "Decisions": lines(*map(_decision, answer["decisions"])) or lines("none: nobody approved this data"),
        }
    )
    for table in answer["tables"]:
        text += ["", _title(table), *_holdings(answer, table)]
    return "\n".join([*text, *_caveats(answer)])


def _category(category: Json) -> Category:
    return Category(category["id"], category["label"], article=category["article"])


def _category_summary(category: Json) -> str:
    review = review_cell({FlowStatus(status): count for status, count in category["review"].items()})
    held = f"{labels.category_words(_category(category))}: {labels.form_words(category['forms'])}"
    return f"{held} ({', '.join(line.text for line in review)})"


def _title(table: Json) -> str:
    rows = "row count unknown" if table["row_count"] is None else counted(table["row_count"], "row")
    left = f" left behind as {table['relation']}" if table.get("left_behind") else ""
    return one_line(f"{_name(table)}: {labels.storage_words(table['storage'])}{left}, {rows}")


def _copy_facts(table: Json) -> Facts:
    return {
        "In the warehouse": lines(table["relation"]),
        "Held in": lines(*map(_column, table["columns"])) or lines("no column, but its rows depend on it"),
        "Find a person by": lines(", ".join(map(_column, table["find_person_by"])) or "no known column"),
        "Only mentioned in": lines(", ".join(table.get("mentions", ()))),
        "Retention": lines(
            ", ".join([*table["retention_criteria"], *map(labels.retention_words, table["retention_days"])])
            or "not recorded"
        ),
        "Activities": lines(", ".join(table["activities"]) or "none"),
        "Recipients": lines(*_recipients(table)),
    }


def _column(column: Json) -> str:
    remarks = ", ".join(filter(None, (column["type"], column["form"] and labels.form_words([column["form"]]))))
    remarks += "; dropped from the model, and still in the table" if column.get("dropped") else ""
    name = labels.column_words(column["name"])
    return f"{name} ({remarks})" if remarks else name


def _recipients(holder: Json) -> list[str]:
    recipients = (
        Recipient(each["name"], each["kind"], each["outside"], each.get("through", "")) for each in holder["recipients"]
    )
    return list(dict.fromkeys(map(labels.recipient_words, recipients)))


def _decision(decision: Json) -> str:
    until = f", valid until {_day(decision['expires_at'])}" if decision["expires_at"] else ""
    when = _day(decision["decided_at"]) + until
    return f"{decision['outcome']} by {decision['reviewer']} on {when}: {decision['reason']}"


def _day(moment: str) -> str:
    return labels.day_words(datetime.fromisoformat(moment))


def _holdings(answer: Json, table: Json) -> Iterator[str]:
    named = {category["id"]: category["label"] for category in answer["categories"]}
    reviewers = {decision["id"]: f" by {decision['reviewer']}" for decision in answer["decisions"]}
    facts: Facts = {}
    for held in table["holds"]:
        review = FLOW_STATUSES[held["review"]] + reviewers.get(held["decision"], "")
        origin = f", from {held['origin']}" if held["origin"] else ""
        origin += f" (marked in {', '.join(held['came_from'])})" if held.get("came_from") else ""
        column = one_line(labels.column_words(held["column"]))
        what = f"{named[held['category']]}, {labels.form_words([held['form']])}{origin}; {review}"
        facts[column] = facts.get(column, ()) + lines(what)
    yield from fact_lines(facts) if facts else ["  no marked personal data"]


def _caveats(answer: Json) -> Iterator[str]:
    spots = [f"{_name(spot, 'table')}: {labels.blind_spot_words(spot['kind'])}" for spot in answer["blind_spots"]]
    claims = [f"{_name(claim, 'table')}.{claim['column']}: {claim['reason']}" for claim in answer["claimed_anonymous"]]
    for heading, items in (("Blind spots that cloud this answer:", spots), ("Left out as claimed anonymous:", claims)):
        if items:
            yield from ["", heading, *(f"  {one_line(item)}" for item in dict.fromkeys(items))]
    projects = answer.get("projects")
    covered = f"the dbt projects {one_line(', '.join(projects))}" if projects else "the dbt project"
    yield from ["", f"This covers marked data in {covered} only."]
    tables = (*answer["tables"], *answer.get("linked_tables", ()))
    if missing := sorted({name for each in tables for name in each.get("built_by", ())}.difference(projects or ())):
        yield one_line(f"Ask {listing(missing)} too, for the copies that are kept there.")
    # Only the service's answers have these.
    builds = [f"{each['build']} of {project}" for project, each in answer.get("builds", {}).items()]
    if builds := builds or ([answer["build"]["build"]] if answer.get("build") else []):
        moment = answer.get("as_of")
        when = f", as things stood on {labels.moment_words(datetime.fromisoformat(moment))}" if moment else ""
        yield one_line(f"It comes from build{'s' * (len(builds) > 1)} {', '.join(builds)}{when}.")
    if behind := answer.get("behind"):
        yield one_line(f"Marks from other projects are still being followed in {listing(behind)}. Ask again soon.")
