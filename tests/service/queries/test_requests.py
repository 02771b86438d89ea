from datetime import UTC, datetime

from tests.reports.test_retention import TEST, after_run, crm, export
from tests.service.driver import day, shop

RELATION = "warehouse.analytics.mailing"


def where_it_shows(service, **query):
    return (
        "mailing" in [table["name"] for table in service.get("where", category="email", **query)["tables"]],
        "mailing" in [table["name"] for table in service.get("record", **query)["tables"] if table["left_behind"]],
        "mailing" in [node["name"] for node in service.get("map", **query)["nodes"] if node["left_behind"]],
        service.fetch("where", table="mailing", **query).status == 200,
    )


def test_a_table_left_behind_shows_everywhere_until_a_reviewer_confirms_that_it_was_dropped(empty):
    empty.main(shop("mailing"), commit_time=day(0))
    assert empty.post("dropped-tables", relation=RELATION, reason="Ticket 12").status == 404
    empty.main(shop(), commit_time=day(1))
    before = datetime.now(UTC).isoformat()
    assert empty.post("dropped-tables", role="viewer", relation=RELATION, reason="Ticket 12").status == 403
    assert all(where_it_shows(empty))
    for _ in range(2):
        assert empty.post("dropped-tables", relation=RELATION.upper(), reason="Ticket 12").status == 200
    assert [entry["type"] for entry in empty.audit()].count("table.dropped") == 1
    empty.main(shop("plans"), commit_time=day(2))
    assert not any(where_it_shows(empty))
    assert all(where_it_shows(empty, as_of=before))
    empty.main(shop("mailing"), commit_time=day(3))
    empty.main(shop(), commit_time=day(4))
    assert all(where_it_shows(empty))


def test_the_map_has_every_route_from_an_origin(empty):
    project = shop().model("one", "select email from {people}").model("two", "select email from {people}")
    project.model("step", "select email from {two}", config={"materialized": "ephemeral"})
    empty.main(project.model("both", "select email from {one} union all select email from {step}"))
    edges = {(each["source"], each["target"]) for each in empty.get("map", table="both")["edges"]}
    names = {tuple(end.rpartition(".")[2] for end in edge) for edge in edges}
    assert names == {("people", "one"), ("people", "two"), ("two", "step"), ("step", "both"), ("one", "both")}


def test_a_script_comes_back_and_its_value_is_neither_stored_nor_logged(empty, capfd, caplog):
    empty.main(shop("mailing"))
    stored, entries = empty.objects(), empty.audit()
    reply = empty.post("subject-script", role="viewer", kind="erase", by=["email=planted@example.org"])
    assert b"planted@example.org" in reply.data
    assert rb"delete from \"warehouse\".\"analytics\".\"mailing\"" in reply.data
    for by in (["planted@example.org"], ["name=planted"], "planted", [{"email": "planted"}]):
        refused = empty.post("subject-script", kind="erase", by=by)
        assert (refused.status in (400, 422), b"planted" in refused.data) == (True, False)
    assert (empty.objects(), empty.audit()) == (stored, entries)
    assert "planted" not in "".join((*capfd.readouterr(), caplog.text))


def test_a_retention_result_reaches_the_record_and_outlasts_a_build_that_ran_no_test(empty, tmp_path):
    def states():
        tables = {table["name"]: table["retention"] for table in empty.get("record")["tables"]}
        codes = [problem["code"] for item in empty.get("open-items")["items"] for problem in item["problems"]]
        return tables["history"]["state"], sorted(code for code in codes if code.startswith("retention_"))

    code = export(crm(), tmp_path)[0][TEST]
    empty.main(crm(), commit_time=day(0))
    assert states() == ("not_checked", ["retention_not_checked"] * 2)
    empty.main(after_run(crm(), code, "fail", 2), commit_time=day(1))
    assert states() == ("overdue", ["retention_not_checked", "retention_overdue"])
    empty.main(after_run(crm(), code, "success", which="compile"), commit_time=day(2))
    assert states()[0] == "overdue"
