"""Marks cross from project to project, and each record follows the others' merges."""

from itertools import count, permutations
from unittest.mock import patch

import pytest

from ropagate.local.stack import LocalStack
from ropagate.service.links import following, publishing
from ropagate.service.store.items import ProjectItem
from ropagate.service.store.publications import Publication
from tests.service.driver import POLICY, Driver, day
from tests.service.links.company import ADVERTISER, RULE, Company, Named, finance, growth, pharmacy

EMAIL, NAME = ("email", "email"), ("full_name", "name")
UNREVIEWED = ("raw", "not_reviewed")
WITH_NAME, HASHED = "id, email, full_name", "id, md5(email) as email"


@pytest.mark.parametrize("projects", list(permutations([pharmacy, growth, finance])))
def test_a_chain_connects_in_any_order_and_asks_nobody(empty, projects):
    assert [empty.merge(each())["status"] for each in projects] == ["passed"] * 3

    assert empty.held("finance", "spend") == {EMAIL: UNREVIEWED}
    assert {ADVERTISER, "the project finance"} <= empty.recipients("pharmacy", "customers")
    assert empty.office.messages() == []


def test_flows_that_came_to_light_are_open_to_a_review_of_existing_flows(empty):
    empty.merge(growth())
    empty.merge(pharmacy())

    review = empty.growth.post("existing-reviews", activities=[]).json()["review"]
    empty.growth.approve({"review_id": review["id"]})

    assert empty.held("growth", "audience") == {EMAIL: ("raw", "approved")}


def test_one_cause_upstream_is_one_question_and_the_records_below_follow(company):
    company.merge(finance(), commit_time=day(2))
    pull = company.pharmacy.push(pharmacy(WITH_NAME))

    assert len(pull["questions"]) == 1
    assert ADVERTISER in {
        who["name"] for each in pull["changes"] for who in each["change"]["bindings"][0]["recipients"]
    }
    assert (company.office.follow(), NAME in company.held("growth", "audience")) == ([], False)

    company.pharmacy.approve(pull)
    assert company.merge(pharmacy(WITH_NAME), commit_time=day(10))["status"] == "passed"

    assert company.held("growth", "audience")[NAME] == company.held("finance", "spend")[NAME] == UNREVIEWED
    assert company.growth.push(growth(), merge_base="bbbbbbb1")["changes"] == []
    assert company.merge(growth(), commit_time=day(11))["changes"] == []
    assert company.office.tasks() == [pull["review_id"]]
    followed = [each["details"] for each in company.growth.audit() if each["type"] == "links.followed"]
    assert {"projects": ["pharmacy"], "new_flows": 2} in followed


def test_a_downstream_pull_request_is_asked_about_what_it_takes_from_upstream(empty):
    empty.merge(pharmacy())
    empty.merge(growth("id"))

    assert empty.growth.push(growth("id, email"))["status"] == "review_required"


def test_an_upstream_pull_request_on_a_ci_target_is_held_to_its_rules_along_the_route(empty):
    for project in (pharmacy(policy=POLICY + RULE), growth()):
        empty.merge(project)

    pull = empty.pharmacy.push(pharmacy("id, email, diagnosis", POLICY + RULE, schema="ci_17"))

    assert pull["status"] == "forbidden"


def test_as_of_a_date_each_project_sees_the_others_as_they_were(company):
    company.merge(finance(), commit_time=day(2))
    company.merge(pharmacy(WITH_NAME), commit_time=day(10))
    # The nightly job builds the old commit again.
    company.merge(growth(), commit_time=day(1), revision="bbbbbbb1")

    for project, table in (("growth", "audience"), ("finance", "spend")):
        assert set(company.held(project, table, as_of=day(9))) == {EMAIL}
        assert set(company.held(project, table, as_of=day(10))) == {EMAIL, NAME}
    assert ADVERTISER not in company.recipients("pharmacy", "customers", as_of=day(0))
    assert ADVERTISER in company.recipients("pharmacy", "customers", as_of=day(1))


def test_an_older_build_that_comes_late_publishes_nothing(company):
    company.merge(pharmacy(WITH_NAME), commit_time=day(10))
    company.merge(pharmacy("id"), commit_time=day(5))

    assert set(company.held("growth", "audience")) == {EMAIL, NAME}


@pytest.mark.parametrize("by_own_build", [False, True])
def test_an_approval_of_a_hash_does_not_speak_for_the_clear_value_that_upstream_sends_later(empty, by_own_build):
    empty.merge(pharmacy(HASHED), commit_time=day(0))
    empty.merge(growth("id"), commit_time=day(1))
    empty.growth.approve(empty.merge(growth("id, email"), commit_time=day(2)))
    assert empty.held("growth", "audience") == {EMAIL: ("pseudonymised", "approved")}

    empty.pharmacy.approve(empty.pharmacy.main(pharmacy(), commit_time=day(10)))
    if by_own_build:
        assert empty.growth.main(growth("id, email"), commit_time=day(11))["status"] == "passed"
    empty.office.follow()

    assert empty.held("growth", "audience") == {EMAIL: UNREVIEWED}
    assert empty.held("growth", "audience", as_of=day(9))[EMAIL][0] == "pseudonymised"
    empty.growth.approve({"review_id": empty.growth.post("existing-reviews", activities=[]).json()["review"]["id"]})
    assert empty.held("growth", "audience") == {EMAIL: ("raw", "approved")}


def test_a_pending_question_downstream_survives_an_upstream_merge(empty):
    empty.merge(pharmacy())
    empty.merge(growth("id"))
    held = empty.merge(growth("id, email"))
    empty.merge(pharmacy(WITH_NAME))

    assert empty.held("growth", "audience") == {EMAIL: ("raw", "pending")}
    empty.growth.approve(held)
    assert empty.growth.baseline() == held["build"]
    assert set(empty.held("growth", "raw.customers")) == {EMAIL, NAME}


@pytest.mark.parametrize(("answer", "status"), [("approve", "not_reviewed"), ("reject", "rejected")])
def test_what_upstream_merged_without_approval_is_labelled_so_below_and_asked_only_there(company, answer, status):
    company.merge(finance(), commit_time=day(2))
    merged = company.merge(pharmacy(WITH_NAME), commit_time=day(10))

    assert company.held("finance", "spend") == {EMAIL: UNREVIEWED, NAME: ("raw", "pending")}
    existing = company.growth.post("existing-reviews", activities=[]).json()["review"]
    assert {name for each in existing["changes"] for name in each["change"]["categories"]} == {"email"}

    getattr(company.pharmacy, answer)(merged, who="private@example.com")

    assert company.held("finance", "spend") == {EMAIL: UNREVIEWED, NAME: ("raw", status)}
    assert company.held("growth", "audience", as_of=day(11))[NAME] == ("raw", "pending")
    assert "private" not in str(company.growth.get("record"))
    assert company.growth.push(growth())["status"] == "passed"


def test_a_column_that_upstream_drops_leaves_the_record_below(company):
    company.merge(pharmacy("id"), commit_time=day(10))

    assert company.held("growth", "audience") == {}


def test_a_table_that_upstream_left_behind_keeps_its_marks_until_another_project_builds_it(company):
    company.merge(pharmacy(None), commit_time=day(10))
    company.merge(pharmacy(None).model("plans", "select plan from {people}"), commit_time=day(11))
    assert set(company.held("growth", "audience")) == {EMAIL}

    heir = Named("crm", "pharmacy").source("contacts", {"phone": "phone"})
    company.merge(heir.model("customers", "select phone from {contacts}"))

    assert set(company.held("growth", "audience")) == {("phone", "phone")}


def test_a_cycle_ends_and_keeps_nothing_alive_that_no_source_feeds(company):
    def with_return(columns):
        project = pharmacy(None).reads("growth.audience", ["id", "email"])
        return project.model(
            "customers", f"select {columns} from {{people}} union all select id, email from {{audience}}"
        )

    company.merge(with_return("id, email"), commit_time=day(2))
    assert set(company.held("growth", "audience")) == {EMAIL}

    company.merge(with_return("id, plan as email"), commit_time=day(3))
    assert company.held("growth", "audience") == {}


def test_a_merge_that_changes_nothing_that_another_reads_analyses_no_other_project(company):
    with patch.object(following, "trace_marks", side_effect=AssertionError):
        company.merge(pharmacy().model("names", "select full_name from {people}"), commit_time=day(5))
        company.merge(Named("hr").source("staff", {"email": "email"}).model("all", "select * from {staff}"))
    company.office.sweep()

    assert company.office.follow() == []


@pytest.mark.parametrize(("most_inline", "fetched"), [(4096, []), (0, [("archive", "finance", "taken")])])
def test_a_pull_request_reads_only_the_summaries_that_it_needs(company, monkeypatch, most_inline, fetched):
    monkeypatch.setattr(publishing, "_MOST_BYTES_INLINE", most_inline)
    company.merge(finance())
    company.merge(Named("hr").source("staff", {"email": "email"}).model("all", "select * from {staff}"))

    with patch.object(company.ports.bucket, "get", wraps=company.ports.bucket.get) as get:
        company.growth.push(growth("id"))

    keys = [call.args[0].split("/") for call in get.call_args_list]
    of_others = [(key[0], key[1], key[-1].partition("-")[0]) for key in keys if key[1] != "growth"]
    assert sorted(of_others) == [*fetched, ("archive", "pharmacy", "offered")]


def test_two_merges_at_once_that_make_a_new_use_together_are_asked_about(empty):
    empty.merge(pharmacy("id"))
    empty.merge(growth("id"))
    put, rival = empty.ports.bucket.put, [pharmacy()]

    def put_while_upstream_merges(key, value):
        if key.startswith("state/growth/") and rival:
            empty.pharmacy.main(rival.pop())
        put(key, value)

    with patch.object(empty.ports.bucket, "put", put_while_upstream_merges):
        assert empty.growth.main(growth())["status"] == "review_required"


def test_a_crash_at_any_write_is_made_good_and_shows_once():
    for position in count():
        company, writes = Company(), count()
        company.merge(pharmacy())
        company.merge(growth())

        def failing(real, writes=writes, position=position):
            def write(*arguments):
                if next(writes) >= position:
                    raise ConnectionError
                real(*arguments)

            return write

        build = company.pharmacy.send("default", pharmacy(WITH_NAME))
        bucket, table = company.ports.bucket, company.ports.table
        try:
            with (
                patch.object(bucket, "put", failing(bucket.put)),
                patch.object(table, "transact", failing(table.transact)),
            ):
                company.pharmacy.ingest("default", build)
                company.office.follow()
        except ConnectionError:
            # The queue brings the upload again. Here it loses the request to follow, which the sweeper makes anew.
            company.pharmacy.ingest("default", build)
            company.office.travel(hours=2)
            company.office.sweep()
            company.office.follow()
        else:
            break
        following.follow_links(company.ports, "growth")
        assert set(company.held("growth", "audience")) == {EMAIL, NAME}
        assert [each["type"] for each in company.growth.audit()].count("links.followed") == 2
    assert position > 10


def test_projects_from_before_the_upgrade_are_linked_by_the_sweeper(empty):
    for project in (pharmacy(), growth()):
        empty.merge(project)
        empty.ports.table.delete(Publication.key(project.name))
        item = ProjectItem.at(empty.ports.table, ProjectItem.key(project.name))
        item.newest.offered = item.newest.taken = ""
        empty.ports.table.put(item.row())
    assert empty.held("growth", "audience") == {}

    empty.office.sweep()
    empty.office.follow()

    assert empty.held("growth", "audience") == {EMAIL: UNREVIEWED}


def test_on_the_stack_the_queue_makes_a_project_follow():
    with LocalStack(pump=False) as stack:
        below, above = Driver(stack, "growth"), Driver(stack, "pharmacy")
        below.through_queue = above.through_queue = True
        below.main(growth())
        above.main(pharmacy())

        assert [each["column"] for each in below.get("flows", table="audience")["items"]] == ["email"]


def test_a_hard_coded_name_links_two_projects_as_a_source_does(empty):
    def reader(columns):
        return Named("growth").policy(POLICY).model("audience", f"select {columns} from warehouse.pharmacy.customers")

    empty.merge(reader("*"))
    empty.merge(pharmacy())

    assert empty.held("growth", "audience") == {EMAIL: UNREVIEWED}
    assert "the project growth" in empty.recipients("pharmacy", "customers")
    assert empty.growth.push(reader("email, email as copy"))["status"] == "review_required"
