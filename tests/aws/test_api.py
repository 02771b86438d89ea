import json
import subprocess
import sys
from pathlib import Path

import pytest
import urllib3
from botocore.exceptions import EndpointConnectionError

from ropagate.aws.api import public, replies
from ropagate.aws.api.callers import NotSignedIn, person_in
from ropagate.aws.settings import Settings
from ropagate.aws.wiring import wiring
from ropagate.service.errors import Forbidden
from tests.projects import ropagate
from tests.service.driver import Driver, day, shop
from tests.stack import call


def every_page(service, path, **query):
    page = service.get(path, **query, limit=2)
    while page["next_cursor"]:
        assert len(page["items"]) == 2
        yield from page["items"]
        page = service.get(path, **query, limit=2, cursor=page["next_cursor"])
    yield from page["items"]


def test_lists_are_filtered_and_paged(service):
    pulls = [service.push(shop(name), name) for name in ("mailing", "greeting", "care")]
    service.approve(pulls[1])
    other = Driver(service.stack, "shop2")
    other.main(shop())
    foreign = other.push(shop("mailing"))["review_id"]
    ids = [pull["review_id"] for pull in reversed(pulls)]
    assert [review["id"] for review in every_page(service, "reviews")] == ids
    assert [review["id"] for review in every_page(service, "/api/reviews", status="pending")] == [foreign, *ids[::2]]
    assert [build["status"] for build in every_page(service, "builds")] == ["review_required", "passed"] * 2
    assert [build["build"] for build in every_page(service, "builds", scope="default")] == ["first"]
    assert (
        list(every_page(service, "audit"))
        == service.audit()
        == list(every_page(service, "audit", newest_first=True))[::-1]
    )
    assert [flow["column"] for flow in every_page(service, "flows")] == ["email", "full_name", "diagnosis"]
    projects = every_page(service, "/api/projects")
    assert [(project["project"], project["pending_reviews"]) for project in projects] == [("shop", 2), ("shop2", 1)]


def test_reads_make_a_fixed_number_of_table_calls_and_never_scan(service):
    calls = []
    wiring().service.table.client.meta.events.register("before-call", lambda model, **_: calls.append(model.name))
    pull = service.push(shop("mailing"))

    def calls_of(path, **query):
        calls.clear()
        service.get(path, **query)
        return list(calls)

    for _ in range(2):
        assert calls_of(f"builds/{pull['build']}", scope="branch") == ["GetItem"] * 3
        assert calls_of("reviews", status="pending", limit=1) == ["GetItem", "Query"]
        assert calls_of("reviews", limit=1) == ["GetItem", *["Query"] * 5]
        assert calls_of(f"/api/reviews/{pull['review_id']}") == ["GetItem", "GetItem", "Query"]
        assert calls_of("builds", limit=1) == ["GetItem", "Query", "Query"]
        for name in ("greeting", "care"):
            service.push(shop("plans", name), name)


def test_evidence_flags_what_was_built_before_or_without_approval(service):
    results = [
        {"unique_id": f"model.shop.{name}", "status": "success", "thread_id": "1", "execution_time": 1}
        | {"timing": [], "adapter_response": {}, "message": "OK", "failures": None}
        | {"compiled": None, "compiled_code": None, "relation_name": None}
        for name in ("mailing", "greeting", "care")
    ]
    metadata = {"dbt_schema_version": "https://schemas.getdbt.com/dbt/run-results/v6.json", "dbt_version": "1.10.0"}
    ran = {"metadata": metadata, "results": results, "elapsed_time": 3, "args": {"which": "build"}}
    service.approve(service.push(shop("mailing")))
    files = shop("mailing", "greeting", "care").files() | {"run_results.json": json.dumps(ran)}
    merge = service.main(files, commit_time=day(1), revision="bbbbbbb2")
    care = [each["change"]["fingerprint"] for each in merge["changes"] if each["change"]["table"] == "care"]
    service.approve(merge, changes=care)
    evidence = service.get(f"builds/{merge['build']}/evidence")
    assert evidence["approval"] == {"model.shop.care": "approved_later", "model.shop.greeting": "pending"}
    assert (evidence["built_without_approval"], evidence["revision"]) == (sorted(evidence["approval"]), "bbbbbbb2")


def test_a_pull_requests_evidence_covers_the_tables_that_it_leaves_alone(service):
    def project(*models):
        return shop("care", *models).model("opaque", "select email from {people} where (")

    base = service.main(project(), commit_time=day(1))
    pull = service.push(project("mailing"))
    for key in service.objects("archive/shop/builds/"):
        if f"/default/{base['build']}/analysis" in key:
            wiring().bucket.delete(key)
    evidence = service.get(f"builds/{pull['build']}/evidence")
    held = {uid.rpartition(".")[2]: node["personal_data"] for uid, node in evidence["nodes"].items()}
    assert (held["mailing"], held["care"], held["scores"]) == (["email"], ["health"], [])
    assert [spot["table"] for spot in evidence["blind_spots"]] == ["opaque"]


def test_errors_have_one_shape(service):
    decisions = f"/api/reviews/{service.push(shop('mailing'))['review_id']}/decisions"
    cases = [
        (404, "GET", "/api/nothing", None),
        (404, "GET", "/api/projects/nothing", None),
        (404, "GET", "/api/reviews/nothing", None),
        (404, "GET", "/ci/projects/other/..%2Fshop%2Fbaseline", None),
        (404, "GET", "/assets/..%2F..%2Fsettings.py", None),
        (400, "GET", "/api/reviews?status=nothing", None),
        (400, "GET", "/api/reviews?limit=0", None),
        (422, "GET", "/api/reviews?cursor=%FF", None),
        (422, "GET", "/api/projects/shop/where", None),
        (400, "POST", decisions, b""),
        (400, "POST", decisions, b"{"),
        (400, "POST", decisions, b"[" * 100_000),
        (400, "POST", decisions, rb'{"outcome": "approved", "reason": "\ud800"}'),
        (422, "POST", decisions, b"\xff"),
        (413, "POST", decisions, b" " * 300_000),
    ]
    for status, method, path, body in cases:
        reply = call(service.stack, method, path, body=body, headers={"Content-Type": "application/json"})
        assert (reply.status, sorted(reply.json()["error"])) == (status, ["code", "message", "remedy"]), (path, body)


def test_an_outage_of_the_table_is_a_503_that_invites_a_retry(service):
    def refuse(**_):
        raise EndpointConnectionError(endpoint_url="table")

    wiring().service.table.client.meta.events.register("before-call", refuse)
    reply = service.fetch("reviews")
    assert (reply.status, reply.headers["Retry-After"]) == (503, "1")


def test_a_large_reply_is_compressed_and_a_larger_one_is_a_link(service, monkeypatch):
    path, plain = "/api/projects/shop/record?format=html", service.fetch("record", format="html").data
    packed = call(service.stack, "GET", path, headers={"Accept-Encoding": "br, gzip"})
    assert (packed.headers["Content-Encoding"], len(packed.data)) == ("gzip", len(plain))
    monkeypatch.setattr(replies, "MAX_REPLY_BYTES", 1000)
    link = call(service.stack, "GET", path).headers["Location"]
    assert link.startswith(service.stack.url)
    assert len(urllib3.request("GET", link).data) == len(plain)
    for_page = call(service.stack, "GET", path, headers={"Prefer": "return=link"})
    assert (for_page.status, len(urllib3.request("GET", for_page.headers["Location"]).data)) == (204, len(plain))


def test_a_decision_whose_reply_is_a_link_is_still_reported_as_taken(service, monkeypatch):
    pull = service.push(shop("mailing"))
    monkeypatch.setattr(replies, "MAX_REPLY_BYTES", 100)
    assert "is approved" in ropagate("approve", pull["review_id"], "--reason", "Needed.").stdout


def test_the_page_is_served_to_anyone_under_a_strict_policy(empty, tmp_path, monkeypatch):
    (tmp_path / "assets").mkdir()
    (tmp_path / "index.html").write_text("<!doctype html>")
    (tmp_path / "assets" / "app.js").write_text("export {}")
    monkeypatch.setattr(public, "PAGE", tmp_path)
    page, script, config = (empty.fetch(path, token="") for path in ("/", "/assets/app.js", "/config.json"))
    assert (page.data, script.headers["Content-Type"]) == (b"<!doctype html>", "text/javascript; charset=utf-8")
    policy = page.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy and "http" not in policy
    assert config.json() == {"auth": "token"}


@pytest.mark.parametrize(
    ("claims", "expected"),
    [
        ({"email": "a@example.com", "cognito:groups": "[viewer reviewer]"}, "reviewer"),
        ({"email": "a@example.com", "cognito:groups": ["Admin"]}, "admin"),
        ({"email": "Boss@example.com"}, "admin"),
        ({"sub": "1", "cognito:groups": "viewer"}, "viewer"),
        ({"sub": "1", "cognito:groups": "[reviewer]"}, Forbidden),
        ({"sub": "1", "email": "boss@example.com", "email_verified": "false"}, Forbidden),
        ({"email": "a@example.com", "cognito:groups": "[non-admin]"}, Forbidden),
        ({}, NotSignedIn),
    ],
)
def test_a_role_comes_from_the_tokens_groups_or_the_list_of_admins(claims, expected):
    event = {"requestContext": {"authorizer": {"jwt": {"claims": claims}}}}
    settings = Settings(admins="x@example.com, boss@example.com")
    if isinstance(expected, str):
        assert person_in(event, settings).role == expected
    else:
        with pytest.raises(expected):
            person_in(event, settings)


def test_the_api_starts_without_the_analyser():
    code = "import sys, ropagate_functions.api; print({'sqlglot', 'networkx'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_published_document_is_the_one_that_is_served(empty):
    published = json.loads((Path(__file__).parents[2] / "docs" / "openapi.json").read_text())
    assert empty.get("/openapi.json") == published, "Run: python -m ropagate.aws.api.openapi > docs/openapi.json"
