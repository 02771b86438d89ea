"""Odd keys, markers, cursors and bodies: each gets an answer with a cause, and nothing stored is lost."""

import base64
import gzip
import json
from contextlib import suppress
from urllib.parse import quote

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ropagate.artifacts import limits
from ropagate.errors import UnusableInput
from ropagate.service.marker import BuildKey, Marker, read_marker
from ropagate.service.store.items import revision_key
from ropagate.service.store.paging import Paging, page_of_list
from tests.service.driver import shop
from tests.stack import call

json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.datetimes().map(str),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)
on_one_stack = settings(max_examples=40, suppress_health_check=list(HealthCheck))


@given(st.lists(st.sampled_from(["incoming", "shop", "default", "branch", "build.json", "..", ""]) | st.text()))
def test_a_key_names_a_build_only_if_it_lies_directly_in_that_builds_folder(segments):
    for key in ("/".join(segments), "/".join(["incoming", "shop", "branch", *segments[:1], "build.json"])):
        if build := BuildKey.of_marker(key):
            assert key == f"{build.folder}build.json"
            assert key.split("/")[1:4] == [build.project, build.scope, build.build]
            assert ".." not in key.split("/")


@given(st.dictionaries(st.sampled_from(sorted(Marker.model_fields)) | st.text(), json_values, max_size=3))
def test_any_marker_is_read_and_can_be_stored_or_is_refused(fields):
    with suppress(UnusableInput):
        marker = read_marker(json.dumps(fields).encode())
        assert Marker.model_validate_json(marker.model_dump_json()) == marker


def test_the_longest_revision_fits_in_a_sort_key():
    revision = read_marker(json.dumps({"revision": "😀" * 300}).encode()).revision
    assert len(revision_key("shop", revision).sort.encode()) <= 1024


@given(st.text() | st.text("MTIzNDU2Nzg5_-="))
def test_any_cursor_gives_a_tail_of_the_list_or_is_refused(cursor):
    with suppress(UnusableInput):
        items = page_of_list(range(30), Paging(50, cursor), int).items
        assert items == list(range(30 - len(items), 30))


def test_a_builds_folder_may_have_any_printable_name(service):
    for name in ("run 7+1", "é #2?", "50%25", "2026-03-01T10:00:00+01:00", '"\\'):
        service.send("branch", shop("mailing"), name)
        service.stack.drain()
        assert service.build(quote(name, safe=""), "branch")["status"] == "review_required", name
    assert len(service.tasks()) == 1


def test_odd_keys_in_a_marker_do_no_harm(service):
    odd = {"__proto__": {"a": 1}, "": None, "pk": "HEAD", "project": "other", "status": "passed", "model_config": 1}
    marker = json.dumps(odd | {"branch": "a\0\n\uffff#|", "author": "", "pull_request_url": "javascript:x"})
    pull = service.upload("branch", shop("mailing").files() | {"build.json": marker})
    [task] = service.messages()
    assert (pull["status"], task["project"], task["commit"]["pull_request_url"]) == ("review_required", "shop", None)


def test_bombs_are_rejected_and_leave_the_baseline(service, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 1_000_000)
    zeros = gzip.compress(b" " * 20_000_000)
    aliases = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))
    bombs = [
        {"manifest.json": zeros},
        {"manifest.json": b"[" * 500_000},
        {"build.json": zeros},
        {"build.json": b'{"a":' * 10_000},
        {"ropagate.yml": zeros},
        {"ropagate.yml": aliases},
        {f"{number}.json": b"{}" for number in range(101)},
    ]
    for bomb in bombs:
        build = service.main(shop("mailing").files() | bomb)
        assert (build["status"], bool(build["error"]["remedy"])) == ("rejected", True), list(bomb)
    assert (service.baseline(), service.news()) == ("first", [])


def test_no_obligations_or_cursor_make_the_api_fail(service):
    pull = service.push(shop("mailing"))
    names = st.sampled_from(["purpose", "legal_basis", "retention_days", "transfer", "balancing_test"]) | st.text()

    @on_one_stack
    @given(st.dictionaries(names, json_values, min_size=1, max_size=2), st.binary(min_size=1) | st.text(min_size=1))
    def ask(obligations, position):
        body = json.dumps({"activity": "marketing", "category": "email", "obligations": obligations, "reason": "Why."})
        headers = {"Content-Type": "application/json"}
        reply = call(service.stack, "POST", "/api/projects/shop/answers", body=body, headers=headers)
        assert reply.status in (200, 400, 422), reply.data
        cursor = base64.urlsafe_b64encode(position if isinstance(position, bytes) else position.encode())
        assert service.fetch("audit", cursor=cursor).status in (200, 422)

    ask()
    assert service.approve(pull)["status"] == "approved"
    assert service.audit()[-1]["type"] == "review.decided"
