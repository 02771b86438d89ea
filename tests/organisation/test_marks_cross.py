"""With files: what one project learns of the others."""

import shutil

import pytest

from tests.organisation.commands import DOWNSTREAM, UPSTREAM, answer, edit_manifest, held, run
from tests.organisation.recordings import SECRET, write

pytestmark = pytest.mark.usefixtures("targets")


def test_marks_cross_by_a_source_with_their_origin_and_purpose():
    assert held(answer("trace growth"), "ad_audience", "diagnosis") == {}
    trace = answer("trace growth --upstream pharmacy")
    assert held(trace, "ad_audience", "diagnosis") == {"health": "raw"}
    source = trace["nodes"]["source.growth.pharmacy.conditions"]
    assert source["upstream"] == [{"project": "pharmacy", "node": "model.pharmacy.conditions"}]
    assert source["columns"]["diagnosis"]["came_from"] == ["pharmacy: raw.prescriptions.diagnosis"]
    assert source["columns"]["diagnosis"]["collected_for"] == ["Dispense prescriptions"]
    assert "pharmacy.conditions (built by pharmacy)" in run("trace growth --upstream pharmacy").stdout


def test_form_shaping_and_keys_cross_by_dbt_loom():
    assert answer("trace care")["blind_spots"]
    trace = answer("trace care --upstream pharmacy")
    assert held(trace, "contacts", "email_hash") == {"email": "pseudonymised"}
    assert trace["nodes"]["model.care.inhaler_reminders"]["shaped_by"] == ["health"]
    assert trace["nodes"]["model.care.inhaler_reminders"]["linked"] == ["patient_id"]
    assert not trace["blind_spots"]


def test_a_project_need_not_answer_for_tables_that_it_only_reads():
    assert answer("trace care --upstream pharmacy")["open_items"] == []
    assert answer("record care --upstream pharmacy")["outside_activities"] is None
    [item] = answer(f"trace growth {UPSTREAM}")["open_items"]
    assert item["tables"] == ["model.growth.mailing_list"]


@pytest.mark.parametrize("flags", [UPSTREAM, "--upstream care --upstream pharmacy"])
def test_a_chain_leads_back_to_the_first_project(flags):
    text = run(f"explain lookalikes.email_hash growth {flags}").stdout
    assert "pharmacy: raw.patients.email\n  → care.contacts.email_hash (pseudonymised)\n" in text
    [origin] = answer(f"explain lookalikes.email_hash growth {flags}")["origins"]
    assert origin["came_from"] == ["pharmacy: raw.patients.email"]
    assert "pharmacy" in run(f"explain lookalikes.email_hash growth {flags} --format mermaid").stdout


def test_trace_and_explain_say_where_data_goes_in_other_projects():
    for command in ("trace", "explain conditions.diagnosis"):
        assert "Advertiser (outside, through growth)" in run(f"{command} pharmacy {DOWNSTREAM}").stdout
    assert answer(f"explain patients.phone pharmacy-adds-phone {DOWNSTREAM}")["other_projects"][0]["project"] == "care"


def test_a_cycle_ends():
    trace = answer("trace pharmacy-reads-growth --upstream growth --downstream growth")
    column = trace["nodes"]["source.pharmacy.growth.mailing_list"]["columns"]["email"]
    assert column["came_from"] == ["pharmacy: raw.patients.email"]


def test_the_policy_maps_names_and_a_missed_link_is_warned_of(targets):
    assert "No table links this project with pharmacy" in run("trace growth-on-a-copy --upstream pharmacy").stderr
    assert "growth reads warehouse.pharmacy_copy.conditions" in run(f"trace growth-on-a-copy {UPSTREAM}").stderr
    write("growth-on-a-copy", targets, more_policy="upstream: {names: {warehouse.pharmacy_copy: warehouse.pharmacy}}")
    assert held(answer(f"trace growth-on-a-copy {UPSTREAM}"), "ad_audience", "diagnosis") == {"health": "raw"}
    assert run(f"trace growth-on-a-copy {UPSTREAM}").stderr == ""


@pytest.mark.parametrize("setting", ["exclude: [pharmacy]", "projects: [care]"])
def test_the_policy_picks_projects(targets, setting):
    write("growth", targets, more_policy=f"upstream: {{{setting}}}")
    trace = answer(f"trace growth {UPSTREAM}")
    assert held(trace, "ad_audience", "diagnosis") == {}
    assert held(trace, "lookalikes", "email_hash") == {"email": "pseudonymised"}


def test_a_second_claim_to_a_table_is_reported_and_clears_no_mark():
    trace = answer("trace growth --upstream pharmacy-claims-contacts --upstream care")
    assert [each["code"] for each in trace["findings"]] == ["ambiguous_upstream"]
    assert held(trace, "lookalikes", "email_hash") == {"email": "pseudonymised"}


def test_the_cache_hides_no_change_upstream(targets, monkeypatch):
    monkeypatch.setenv("ROPAGATE_CACHE_DIR", str(targets / "cache"))
    assert held(answer(f"trace growth {UPSTREAM}"), "lookalikes", "email_hash") == {"email": "pseudonymised"}
    assert list((targets / "cache").iterdir())
    for key, table, column, now in [
        ("pharmacy-unhashes", "lookalikes", "email_hash", {"email": "raw"}),
        ("pharmacy-withholds-diagnosis", "ad_audience", "diagnosis", {}),
    ]:
        shutil.copytree(targets / key, targets / "pharmacy", dirs_exist_ok=True)
        assert held(answer(f"trace growth {UPSTREAM}"), table, column) == now


@pytest.mark.parametrize(
    ("command", "says"),
    [
        ("record growth", "Dispense prescriptions"),
        ("where growth --category health", "ad_audience"),
        ("evidence growth", "ad_audience"),
        ("export growth --to openlineage", "health"),
        ("due growth", "0 of 3"),
        ("subject access growth --by email=a@example.org", "mailing_list"),
        ("backtest growth-before-audience growth", "health data"),
    ],
)
def test_each_command_takes_the_other_projects_and_shows_none_of_their_sql(command, says):
    output = run(f"{command} {UPSTREAM}").output
    assert says in output
    assert SECRET not in output


def test_a_policy_that_is_taken_from_another_project_needs_that_project(targets):
    write("growth", targets, more_policy="upstream: {policy_from: pharmacy}")
    for command in ("trace growth", "suggest growth", "evidence growth", "trace care --downstream growth"):
        assert "The policy of growth takes its rules from the project pharmacy" in run(command, 2).stderr
        run(f"{command} --upstream pharmacy")
    assert answer("record growth --upstream pharmacy")["controller"]["name"] == "Example Pharmacy Ltd"


def test_artifacts_that_lie_in_another_projects_folder_do_not_take_its_policy(targets):
    (targets / "growth" / "dbt_project.yml").write_text("name: growth")
    write("growth", targets, more_policy="controller: {name: Growth}")
    (write("pharmacy", targets / "growth") / "ropagate.yml").unlink()
    assert [each["project"] for each in answer("record growth growth/pharmacy")["activities"]] == ["growth"]
    assert "has no policy" in run("trace growth --upstream growth/pharmacy").stderr
    (targets / "growth" / "dbt_project.yml").write_text("name: 'pharmacy' # its own")
    assert "has no policy" not in run("trace growth --upstream growth/pharmacy").stderr


def test_marks_for_another_projects_table_are_suggested_only_there():
    assert "pharmacy.conditions.diagnosis" in run("suggest growth").stdout
    assert answer(f"suggest growth {UPSTREAM}")["suggestions"] == []


def test_one_projects_answer_has_the_tables_that_it_reads_and_claims_nothing_of_how_they_are_kept():
    found = answer("where care --upstream pharmacy --category health")
    assert [(each["name"], each["storage"], each["built_by"]) for each in found["tables"]] == [
        ("asthma_patients", "other_project", ["pharmacy"]),
        ("inhaler_reminders", "table", []),
    ]
    assert "Ask pharmacy too" in run("where care --upstream pharmacy --category health").stdout
    assert "Ask pharmacy too" not in run("where care pharmacy --category health").stdout
    assert "conditions" not in run("trace care --upstream pharmacy").stdout


def test_an_upstream_model_without_compiled_sql_is_assumed_to_hold_what_it_reads(targets):
    edit_manifest(targets / "pharmacy", lambda each: each["nodes"]["model.pharmacy.conditions"].pop("compiled_code"))
    assert "no compiled SQL for conditions" in run(f"trace growth {UPSTREAM}").stderr
    assert held(answer(f"trace growth {UPSTREAM}"), "ad_audience", "diagnosis")["health"] == "assumed"


def test_one_erasure_for_several_targets_reaches_the_hashes_two_projects_away():
    script = run("subject erase growth care pharmacy --by email=a@example.org").stdout
    deleted = {line.split()[2].replace('"', "") for line in script.splitlines() if line.startswith("delete")}
    assert {"warehouse.care.contacts", "warehouse.growth.lookalikes"} <= deleted
    assert [name for name in deleted if ".pharmacy." in name] == []


def test_an_erasure_leaves_another_projects_tables_to_that_project():
    script = run(f"subject erase growth {UPSTREAM} --by email=a@example.org").stdout
    assert [line for line in script.splitlines() if line.startswith("delete")] == [
        'delete from "warehouse"."growth"."mailing_list"'
    ]
    assert "pharmacy.contact_log: it belongs to another dbt project" in script


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("trace growth --upstream pharmacy --upstream pharmacy-unhashes", "both of the dbt project pharmacy"),
        ("trace growth --upstream growth", "both of the dbt project growth"),
        ("check growth --base growth-before-audience --upstream growth-adds-report", "both of the dbt project growth"),
        ("record pharmacy pharmacy-unhashes", "both of the dbt project pharmacy"),
        ("trace growth --upstream nowhere", "nowhere does not exist"),
        ("trace growth --upstream .", "In the other project ."),
        ("trace growth --upstream ''", "is empty"),
        ("record growth pharmacy --policy growth/ropagate.yml", "--policy is one project's"),
        ("record growth --all-projects", "a question for the service"),
        ("record --all-projects --project growth", "disagree"),
        ("record growth pharmacy --format pack", "A pack is of one project"),
        ("record growth care --earlier pharmacy", "no TARGET is"),
    ],
)
def test_unusable_input_is_explained(line, says):
    assert says in run(line, 2).stderr
