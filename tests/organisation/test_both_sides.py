"""With files: the gate, on either side of a link."""

import pytest

from tests.organisation.commands import DOWNSTREAM, UPSTREAM, answer, edit_manifest, names, run
from tests.organisation.recordings import write

pytestmark = pytest.mark.usefixtures("targets")

HEALTH_STAYS_INSIDE = "rules: {health-stays-inside: {categories: [article_9], recipients: outside}}"


def test_sending_another_projects_diagnoses_to_an_advertiser_needs_review():
    check = f"growth --base growth-before-audience {UPSTREAM}"
    health = answer(f"check {check}", 1)["questions"][0]["summary"]
    assert all(each in health for each in ("health data", "Advertiser", "collected for “Dispense prescriptions”"))
    run(f"accept {check} --reason 'Patients opt in' --compatibility 'They consent' --reviewer dpo@example.org")
    run(f"check {check}")
    decided = answer("where pharmacy care growth --table ad_platform")["decisions"]
    assert [each["reason"] for each in decided] == ["Patients opt in"]


def test_an_upstream_pull_request_is_one_question_that_names_recipients_two_projects_away():
    [question] = answer(f"check pharmacy-unhashes --base pharmacy {DOWNSTREAM}", 1)["questions"]
    assert "Advertiser (outside the organisation)" in question["summary"]


def test_a_new_column_reaches_only_those_who_select_it():
    [question] = answer(f"check pharmacy-adds-phone --base pharmacy {DOWNSTREAM}", 1)["questions"]
    assert "call_centre" in question["summary"]
    assert "Advertiser" not in question["summary"]


def test_a_pull_request_built_in_its_own_schema_is_still_linked(targets):
    for path in (targets / "pharmacy-unhashes").glob("*.json"):
        text = path.read_text().replace('"schema": "pharmacy"', '"schema": "pr_7"')
        path.write_text(text.replace(r".\"pharmacy\".", r".\"pr_7\"."))
    result = run("check pharmacy-unhashes --base pharmacy --downstream care --downstream growth", 1)
    assert "Advertiser" in result.stdout
    assert "Warning" not in result.stderr


def test_an_exposure_that_reads_the_source_itself_is_a_recipient_upstream(targets):
    def reads_source(manifest):
        manifest["exposures"]["exposure.growth.ad_platform"]["depends_on"]["nodes"] = [
            "source.growth.pharmacy.contact_log"
        ]

    edit_manifest(targets / "growth", reads_source)
    assert "ad_platform" in names(answer("where pharmacy --downstream growth --table contact_log")["recipients"])


def test_an_upstream_rule_forbids_a_downstream_pull_request(targets):
    write("pharmacy", targets, more_policy=HEALTH_STAYS_INSIDE)
    check = f"growth --base growth-before-audience {UPSTREAM}"
    assert "forbid" in {each["action"] for each in answer(f"check {check}", 1)["questions"]}
    assert "pharmacy: health-stays-inside" in run(f"accept {check} --reason Fine --reviewer dpo", 2).stderr


def test_an_upstream_rule_forbids_its_own_pull_request_for_where_the_data_ends_up(targets):
    for key in ("pharmacy", "pharmacy-withholds-diagnosis"):
        write(key, targets, more_policy=HEALTH_STAYS_INSIDE)
    for flags, action in (("", "review"), (DOWNSTREAM, "forbid")):
        assert (
            answer(f"check pharmacy --base pharmacy-withholds-diagnosis {flags}", 1)["questions"][0]["action"] == action
        )


def test_a_downstream_rule_forbids_an_upstream_pull_request(targets):
    write("growth", targets, more_policy=HEALTH_STAYS_INSIDE)
    assert (
        answer(f"check pharmacy --base pharmacy-withholds-diagnosis {DOWNSTREAM}", 1)["questions"][0]["action"]
        == "forbid"
    )
    assert run(f"explain conditions.diagnosis pharmacy {DOWNSTREAM}").stdout.count("Advertiser") == 1


def test_a_breach_that_is_there_already_is_a_gap_in_the_record_and_blocks_nobody(targets):
    write("pharmacy", targets, more_policy=HEALTH_STAYS_INSIDE)
    run(f"check growth-adds-report --base growth {UPSTREAM}")
    gaps = [gap for entry in answer("record pharmacy care growth")["activities"] for gap in entry["gaps"]]
    assert any(gap["field"] == "rules" and "Advertiser" in gap["message"] for gap in gaps)


def test_the_record_follows_an_upstream_merge_and_the_next_pull_request_is_not_blamed():
    merged = "--upstream pharmacy-unhashes --upstream care"
    for flags, form in ((UPSTREAM, "pseudonymised"), (merged, "raw")):
        flows = answer(f"record growth {flags}")["flows"]
        assert [each["form"] for each in flows if each["table"] == "lookalikes"] == [form]
        assert answer(f"check growth-adds-report --base growth {flags}")["questions"] == []


def test_flows_that_come_to_light_on_connecting_are_pre_existing():
    assert answer(f"record growth {UPSTREAM}")["review"] == {"not_reviewed": 4}
    signed = "--reason Checked --compatibility Consent --reviewer dpo"
    run(f"accept growth --existing --activity advertising {UPSTREAM} {signed}")
    assert answer(f"record growth {UPSTREAM}")["review"] == {"not_reviewed": 1, "approved": 3}
