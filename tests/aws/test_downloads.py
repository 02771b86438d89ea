"""Large downloads, through the bucket's event and the ingest function."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import urllib3

from ropagate.aws.api import download_routes
from ropagate.service import downloads
from tests.projects import ropagate
from tests.stack import call, eventually

CAN_WAIT = {"Prefer": "return=link, respond-async"}


@pytest.fixture
def large(service, monkeypatch):
    monkeypatch.setattr(downloads, "_MOST_TABLES", 1)
    monkeypatch.setattr(downloads, "_MOST_AUDIT_ENTRIES", 1)
    return service


def ask(service, path):
    return call(service.stack, "GET", service.address(path), headers=CAN_WAIT)


def test_a_large_download_is_made_in_the_background_and_is_the_same(large, monkeypatch):
    at_once, accepted = large.fetch("audit/export"), ask(large, "audit/export")
    path = accepted.json()["path"]
    assert (at_once.status, accepted.status, ask(large, path).status) == (200, 202, 202)
    large.stack.drain()
    assert ask(large, path).data == at_once.data
    assert ask(large, path.replace("/shop/", "/other/")).status == 404

    monkeypatch.setattr(download_routes, "_MOST_BYTES_READ", 10)
    linked = ask(large, path)
    assert (linked.status, urllib3.request("GET", linked.headers["Location"]).data) == (204, at_once.data)


def test_the_command_line_waits_for_a_large_record(large, tmp_path):
    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(ropagate, "record", "--project", "shop", "--format", "json", "-o", tmp_path / "record")
        eventually(lambda: large.stack.drain() or result.done())
    assert json.loads((tmp_path / "record").read_text())["activities"] == large.get("record")["activities"]
    assert [key.rpartition("/")[2] for key in large.objects("exports/")] == ["content", "request.json", "result"]


def test_an_export_that_never_ends_says_so_and_a_bad_request_is_refused_at_once(large):
    assert ask(large, "record?as_of=2001-01-01").status == 404
    path = ask(large, "record").json()["path"]
    large.travel(minutes=17)
    assert "could not finish" in ask(large, path).json()["error"]["message"]


def test_the_command_line_waits_for_a_large_answer_about_all_projects(large):
    def answer(*question):
        with ThreadPoolExecutor(1) as pool:
            result = pool.submit(ropagate, "where", "--all-projects", *question, "--format", "json")
            eventually(lambda: large.stack.drain() or result.done())
        return result.result()

    assert json.loads(answer("--category", "email").stdout) == large.get("/api/where", category="email")
    assert answer("--table", "nothing").exit_code == 2


def test_no_route_of_a_ci_role_leads_to_an_answer_about_all_projects(large):
    path = ask(large, "/api/record").json()["path"]
    large.stack.drain()
    assert ask(large, path).status == 200
    export = path.removeprefix("/api/")
    ways = [f"/ci/{export}", "/ci/record", "/ci/projects/~all/record", "/ci/projects/shop/../../record"]
    ways += [f"/ci/projects/{project}/{export}" for project in ("shop", "~all")]
    assert {each: ask(large, each).status for each in ways} == dict.fromkeys(ways, 404)
