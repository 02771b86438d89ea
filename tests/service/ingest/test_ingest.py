import gzip
import hashlib
import json
from datetime import UTC, datetime, timedelta

import pytest

from ropagate.aws.table import DynamoTable
from ropagate.aws.wiring import SqsQueues, wiring
from ropagate.service.ingest import analyse
from ropagate.service.ingest.ingest import ingest
from ropagate.service.marker import BranchKind, BuildKey
from tests.service.driver import POLICY, day, shop
from tests.stack import eventually, take_messages

FILES = shop("mailing").files()
HASHES = {name: hashlib.sha256(data).hexdigest() for name, data in FILES.items()}


def test_plain_uploads_work_gzipped_or_not_with_an_empty_marker(empty):
    first = empty.main({f"{name}.gz": gzip.compress(data) for name, data in shop().files().items()})
    pull = empty.upload("branch", FILES | {"notes.txt": b"hello", "build.json": "\ufeff{}\r\n".encode("utf-16-le")})
    assert (first["is_baseline"], pull["status"]) == (True, "review_required")
    assert pull["files"]["manifest.json"] == HASHES["manifest.json"]


def test_unusable_builds_are_rejected_for_good_with_cause_and_remedy(service):
    uncompiled = shop("mailing")
    del uncompiled.nodes["mailing"]["compiled_code"]
    cases = [
        ("manifest.json", FILES | {"manifest.json": FILES["manifest.json"][:99]}),
        ("manifest", {"catalog.json": FILES["catalog.json"]}),
        ("mailing", uncompiled.files()),
        ("ropagate.yml", FILES | {"ropagate.yml": b"activities: ["}),
        ("hash", FILES | {"build.json": json.dumps({"files": HASHES | {"manifest.json": "0" * 64}})}),
        ("not a JSON object", FILES | {"build.json": b"[1]"}),
        ("commit_time", FILES | {"build.json": b'{"commit_time": "yesterday"}'}),
        ("year ahead", FILES | {"build.json": b'{"commit_time": "2999-01-01T00:00:00Z"}'}),
        ("files", FILES | {"build.json": json.dumps({"files": {"../first/manifest.json": "0" * 64}})}),
        ("64 KB", FILES | {"build.json": b" " * 70_000}),
    ]
    for cause, files in cases:
        build = service.send("default", files)
        assert service.ingest("default", build), cause
        reply = service.build(build, "default")
        assert (reply["status"], bool(reply["error"]["remedy"])) == ("rejected", True)
        assert cause in reply["error"]["message"]
    assert (service.news(), service.baseline()) == ([], "first")
    assert [entry["type"] for entry in service.audit()].count("build.rejected") == len(cases)


def test_a_pull_request_without_a_baseline_neither_passes_nor_becomes_one(empty):
    pull = empty.push(shop())
    assert (pull["status"], empty.get("")["baseline"]) == ("rejected", None)
    assert "default branch first" in pull["error"]["remedy"]


def test_a_repeated_event_changes_nothing(service):
    pull = service.push(shop("mailing"))
    before = service.audit()
    assert service.ingest("branch", pull["build"])
    assert (service.audit(), len(service.tasks())) == (before, 1)


def test_other_files_under_a_used_build_id_are_judged_afresh(service):
    assert service.push(shop(), build="latest")["status"] == "passed"
    assert service.push(shop("mailing"), build="latest")["status"] == "review_required"


def test_a_broken_upload_under_the_baselines_id_leaves_the_baseline(service):
    assert service.main({"manifest.json": b"{"}, build="first")["status"] == "rejected"
    assert service.get("baseline")["commit"]["revision"] == "aaaaaaa1"
    assert service.push(shop("mailing"))["status"] == "review_required"


@pytest.mark.parametrize("tidy", ["retry", "sweep"])
def test_a_slow_worker_that_missed_files_cannot_spoil_the_finished_build(service, monkeypatch, tidy):
    service.send("branch", {}, "early", files=HASHES)
    put = DynamoTable.put

    def overtaken(*arguments):
        monkeypatch.undo()
        service.put("branch", "early", FILES)
        ingest(wiring().service, BuildKey("shop", BranchKind.BRANCH, "early"))
        put(*arguments)

    monkeypatch.setattr(DynamoTable, "put", overtaken)
    assert not service.ingest("branch", "early")
    service.travel(minutes=17)
    service.sweep() if tidy == "sweep" else service.ingest("branch", "early")
    assert service.build("early", "branch")["status"] == "review_required"


def test_a_marker_that_overtakes_its_files_is_tried_again(service):
    service.send("branch", {}, "early", files=HASHES)
    assert not service.ingest("branch", "early")
    assert service.build("early", "branch")["status"] == "processing"
    service.stack.drain()
    service.put("branch", "early", FILES)
    eventually(lambda: service.stack.drain() or service.build("early", "branch")["status"] == "review_required")


def test_files_that_never_come_fail_the_build_and_a_replay_can_still_mend_it(service):
    service.send("branch", {}, "early", files=HASHES)
    assert not service.ingest("branch", "early", tries=5)
    failed = service.build("early", "branch")
    assert (failed["status"], failed["error"]["code"]) == ("failed", "files_missing")
    service.put("branch", "early", FILES)
    assert service.ingest("branch", "early")
    assert service.build("early", "branch")["status"] == "review_required"


def test_a_build_is_compared_again_if_the_baseline_moved_meanwhile(empty, monkeypatch):
    empty.send("default", shop(), "older", commit_time=day(1))
    empty.send("default", shop("mailing"), "newer", commit_time=day(2))
    transact = DynamoTable.transact

    def overtaken(*arguments):
        monkeypatch.undo()
        ingest(wiring().service, BuildKey("shop", BranchKind.DEFAULT, "older"))
        transact(*arguments)

    monkeypatch.setattr(DynamoTable, "transact", overtaken)
    assert empty.ingest("default", "newer")
    assert (empty.baseline(), empty.build("newer", "default")["status"]) == ("older", "review_required")


def test_a_failing_queue_keeps_its_letters_and_repeats_nothing_on_the_other(service, monkeypatch):
    send, sent = SqsQueues.send, []

    def refuse_the_notifier(self, audience, body):
        if audience == "notifier":
            raise ConnectionError
        send(self, audience, body)

    monkeypatch.setattr(SqsQueues, "send", refuse_the_notifier)
    pull = service.push(shop("mailing"))
    service.stack.drain()
    assert [message["review_id"] for message in service.take()] == [pull["review_id"]]
    monkeypatch.setattr(SqsQueues, "send", lambda _, audience, body: sent.append(audience))
    service.stack.drain()
    assert sent == ["notifier"]


def test_a_crash_is_logged_without_its_text(service, monkeypatch, caplog):
    secret = "salt-" + "9f3k"

    def crash(*_, **__):
        raise ValueError(f"cannot parse md5('{secret}')")

    monkeypatch.setattr(analyse, "compare", crash)
    build = service.send("branch", FILES)
    assert not service.ingest("branch", build, tries=5)
    reply, logged = service.build(build, "branch"), str([vars(record) for record in caplog.records])
    assert (reply["status"], "ValueError" in logged) == ("failed", True)
    assert secret not in logged + str(reply)


def test_an_unusable_default_build_is_told_to_people_once_until_a_usable_one_comes(service):
    broken = {"manifest.json": b"{"}
    service.push(broken)
    first, _ = service.main(broken), service.main(broken)
    service.main(shop())
    assert not service.ingest("default", service.send("default", {}, "lost", files=HASHES), tries=5)
    assert service.messages() == []
    told = take_messages(service.stack.client("sqs"), service.stack.env["ROPAGATE_NOTIFY_QUEUE_URL"])
    assert [(each["type"], each["build"]) for each in told] == [("build.unusable", b) for b in (first["build"], "lost")]
    assert first["error"]["message"] in told[0]["reason"]


def test_an_old_marker_written_again_does_not_make_its_build_the_newest(empty):
    old, new = empty.main(shop("mailing")), empty.main(shop())
    eventually(lambda: datetime.now(UTC) - datetime.fromisoformat(new["uploaded_at"]) > timedelta(seconds=1))
    before = empty.audit()
    assert empty.ingest("default", empty.send("default", {}, old["build"]))
    assert (empty.baseline(), empty.audit()) == (new["build"], before)


def test_a_builds_report_has_only_the_findings_that_are_new(empty):
    stale = POLICY + "  gone: {select: [nothing]}\n"
    assert len(empty.main(shop(policy=stale))["findings"]) == 1
    [finding] = empty.push(shop(policy=stale + "  typo: {select: [scoers]}\n"))["findings"]
    assert "scoers" in finding["message"]


@pytest.mark.parametrize("head", [("care", "mailing"), ("mailing",)], ids=["adds a model", "replaces one"])
def test_a_pull_requests_evidence_has_all_of_its_tables_and_no_others(service, head):
    service.main(shop("care"))
    pull = service.push(shop(*head))
    evidence = service.get(f"builds/{pull['build']}/evidence", scope="branch")
    holding = {uid for uid, node in evidence["nodes"].items() if node["personal_data"]}
    assert holding == {f"model.shop.{name}" for name in head}
