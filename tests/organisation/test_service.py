"""The three recorded projects in the service, through its queue and the command line."""

import json

import pytest

from ropagate.local.stack import LocalStack
from tests.organisation.recordings import NAMES, SECRET, files_of, project_of
from tests.projects import ropagate
from tests.service.driver import Driver, day
from tests.service.links.company import Company

RULE = "rules:\n  health-stays-inside: {categories: [article_9], recipients: outside}\n"


def merge(company, key, number, **policy):
    return company.merge(files_of(key, **policy), project_of(key), commit_time=day(number))


@pytest.fixture
def company():
    """The readers came first, so all that they know of pharmacy they have learnt without an upload."""
    company = Company()
    for name in reversed(NAMES):
        assert merge(company, name, 0)["status"] == "passed"
    return company


def test_marks_cross_by_ref_by_source_and_along_a_chain(company):
    assert company.held("care", "contacts")["full_name", "name"] == ("raw", "not_reviewed")
    assert company.held("growth", "ad_audience")["diagnosis", "health"] == ("raw", "not_reviewed")
    assert company.held("growth", "lookalikes") == {("email_hash", "email"): ("pseudonymised", "not_reviewed")}
    assert "Advertiser" in company.recipients("pharmacy", "conditions")
    assert company.office.messages() == []


def test_an_upstream_pull_request_is_one_question_and_two_projects_follow_its_merge(company):
    pull = company.pharmacy.push(files_of("pharmacy-unhashes"))
    assert ["Advertiser" in each["summary"] for each in pull["questions"]] == [True]

    company.pharmacy.approve(pull)
    assert merge(company, "pharmacy-unhashes", 10)["is_baseline"]

    forms = [company.held("growth", "lookalikes", as_of=day(each))["email_hash", "email"][0] for each in (9, 10)]
    assert forms == ["pseudonymised", "raw"]
    assert company.growth.push(files_of("growth-adds-report"))["status"] == "passed"
    assert company.care.push(files_of("care"))["changes"] == []
    assert company.office.tasks() == [pull["review_id"]]


def test_a_rule_of_the_first_project_stops_a_pull_request_of_another():
    company = Company()
    merge(company, "pharmacy", 0, more_policy=RULE)
    merge(company, "growth-before-audience", 0)

    assert company.growth.push(files_of("growth"))["status"] == "forbidden"


def test_a_cycle_settles(company):
    merge(company, "pharmacy-reads-growth", 1)
    company.office.sweep()

    assert company.office.follow() == []
    assert ("email", "email") in company.held("growth", "mailing_list")


def test_claiming_another_projects_table_clears_nothing(company):
    merge(company, "pharmacy-claims-contacts", 1)

    assert ("email_hash", "email") in company.held("growth", "lookalikes")
    assert "could be any of" in str(company.growth.get("record")["gaps"])


def test_one_script_reaches_the_hashes_two_projects_away(company):
    [only] = company.office.post("/api/subject-scripts", kind="erase", by=["email=ann@example.org"]).json()["scripts"]

    deleted = {line.split()[2].replace('"', "") for line in only["script"].splitlines() if line.startswith("delete")}
    assert {"warehouse.care.contacts", "warehouse.growth.lookalikes"} <= deleted
    # The pharmacy keeps its own under a legal obligation, also where another project reads them.
    assert [name for name in deleted if ".pharmacy." in name] == []
    assert SECRET not in only["script"]


def test_the_command_line_asks_about_all_projects():
    with LocalStack(pump=False) as stack:
        for name in NAMES:
            Driver(stack, name).send("default", files_of(name))
        stack.drain()
        where = ropagate("where", "--all-projects", "--category", "health")
        record = ropagate("record", "--all-projects", "--format", "json")
        script = ropagate("subject", "erase", "--all-projects", "--by", "email=ann@example.org")
        refused = ropagate("subject", "erase", "--all-projects", "--by", "name=Ann")

    assert 'delete from "warehouse"."growth"."lookalikes"' in script.stdout
    assert (refused.exit_code, "shared by too many" in refused.stderr) == (2, True)
    assert all(word in where.stdout for word in ("ad_audience", "inhaler_reminders", "Advertiser"))
    assert {each["project"] for each in json.loads(record.stdout)["activities"]} == set(NAMES)
    assert SECRET not in where.stdout + record.stdout
