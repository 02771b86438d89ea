"""What one project can learn of another, and what it cannot do to it."""

import gzip

import pytest

from tests.service.driver import POLICY
from tests.service.links.company import ADVERTISER, ADVERTISING, RULE, SALT, Named, growth, impostor, pharmacy

EMAIL = ("email", "email")
PRIVATE = """
controller: {name: Private Controller}
categories:
  private_category: {label: Private label}
rules:
  private-rule: {categories: [health], select: [prescriptions], recipients: outside}
"""


def test_a_projects_routes_tell_only_what_it_reads_of_another(empty):
    commit = {"author": "private@example.com", "revision": "private1"}
    empty.merge(growth("id"))
    empty.merge(pharmacy(f"id, md5(email || '{SALT}') as email", POLICY + PRIVATE), build="private-build", **commit)
    pull, main = empty.growth.push(growth()), empty.merge(growth())

    paths = ["", "flows", "map", "open-items", "record", "due", "audit", "decisions", "builds", "baseline"]
    paths += [f"builds/{each['build']}{more}" for each in (pull, main) for more in ("", "/evidence")]
    replies = [empty.growth.get(path) for path in paths] + [empty.growth.get("where", category="email")]
    told = str(replies).lower()

    assert "pseudonymised" in told
    assert [word for word in (SALT, "md5", "prescriptions", "diagnosis", "private") if word in told] == []


def test_a_summary_holds_no_sql(company):
    halves = [key for key in company.office.objects("archive/pharmacy/") if "/offered-" in key or "/taken-" in key]
    text = b"".join(gzip.decompress(company.ports.bucket.get(key)) for key in halves).decode()

    assert "prescriptions" in text
    assert [word for word in (SALT, "md5", "select ") if word in text] == []


@pytest.mark.parametrize("dbt_name", ["impostor", "pharmacy"])
def test_claiming_a_table_clears_no_mark_and_is_reported(company, dbt_name):
    company.merge(impostor(dbt_name), "impostor")

    assert company.held("growth", "audience")[EMAIL][0] == "raw"
    assert ADVERTISER in company.recipients("pharmacy", "customers")
    for path in ("record", "/api/record"):
        assert "could be any of" in str(company.growth.get(path)["gaps"])


def test_a_pull_request_that_claims_a_table_publishes_nothing_and_learns_of_no_reader(company):
    company.merge(Named("impostor").source("clean", {"phone": "phone"}).model("own", "select 1 as one from {clean}"))

    pull = company.impostor.push(impostor().model("customers", "select phone as email from {clean}"))

    assert pull["status"] == "review_required"
    assert ADVERTISER not in str(pull)
    assert company.office.follow() == []


def test_rules_that_are_stated_once_cannot_be_shed_by_naming_another_project(empty):
    def following(source, columns="id"):
        return growth(columns, ADVERTISING + f"upstream: {{policy_from: {source}}}\n")

    empty.merge(pharmacy("id, diagnosis"))
    empty.merge(Named("legal").source("none", {"id": None}).policy(RULE))
    empty.merge(Named("legal").source("none", {"id": None}), "lax")
    empty.merge(growth("id"), revision="bbbbbbb1")
    empty.merge(following("legal"))

    for marker in ({}, {"merge_base": "bbbbbbb1"}):
        assert empty.growth.push(following("lax", "id, diagnosis"), **marker)["status"] == "forbidden"
    assert empty.growth.push(following("lax"))["status"] == "review_required"
    assert "nobody" in empty.growth.push(following("nobody"))["error"]["message"]


def test_excluding_an_upstream_project_needs_a_review(company):
    assert (
        company.growth.push(growth(policy=ADVERTISING + "upstream: {exclude: [pharmacy]}"))["status"]
        == "review_required"
    )


@pytest.mark.parametrize("upstream", ["", "upstream: {policy_from: pharmacy}"])
def test_a_rule_that_upstream_drops_holds_below_until_that_is_approved(empty, upstream):
    rule = RULE.replace("categories:", "select: [audience, customers], categories:") if upstream else RULE
    empty.merge(pharmacy("id, diagnosis", POLICY + rule))
    empty.merge(growth("id", ADVERTISING + upstream))
    dropped, sending = empty.merge(pharmacy("id, diagnosis")), growth("id, diagnosis", ADVERTISING + upstream)

    assert empty.growth.push(sending)["status"] == "forbidden"
    empty.pharmacy.approve(dropped)
    assert empty.growth.push(sending)["status"] == "review_required"
