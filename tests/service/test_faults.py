"""One story of uploads, a decision and their messages must end the same, whatever goes wrong on the way."""

import io
import json
from collections import Counter
from contextlib import suppress
from itertools import count

import pytest
from botocore.awsrequest import AWSResponse
from botocore.endpoint import Endpoint
from botocore.exceptions import ReadTimeoutError
from urllib3 import HTTPResponse

from ropagate.aws.telemetry import Failure
from ropagate.aws.wiring import wiring
from ropagate.local.stack import LocalStack
from ropagate.service.store.items import LEASES, OUTBOX
from tests.projects import ropagate
from tests.service.driver import Driver, day, shop
from tests.service.faults import KINDS, Fault, aws_error, intercepted
from tests.stack import take_messages


def tell_story(run):
    """`run(service, attempt)` sees each step through. An attempt says whether it succeeded."""
    with LocalStack(pump=False) as stack:
        service = Driver(stack)
        object.__setattr__(wiring().service, "sleep", lambda _: None)

        def upload(scope, build, project, **marker):
            service.send(scope, project, build, **marker)
            run(service, lambda: service.ingest(scope, build))

        def approve():
            return "error" not in service.approve(merge, request_id="once", expect=None)

        def publish():
            with suppress(Failure):
                return stack.invoke("publisher", {}) is None

        upload("default", "first", shop(), revision="r1", commit_time=day(0))
        upload("branch", "wide", shop("mailing", "care"), branch="feature", merge_base="r1")
        upload("branch", "narrow", shop("mailing"), branch="feature")
        upload("default", "merge", shop("mailing"), commit_time=day(1))
        upload("default", "broken", {"manifest.json": b"{"})
        merge = service.build("merge", "default")
        run(service, approve)
        run(service, publish)
        return end_state(service)


def end_state(service):
    def distinct(queue):
        messages = take_messages(service.stack.client("sqs"), service.stack.env[queue])
        return [(each["type"], each["review_id"]) for each in {each["id"]: each for each in messages}.values()]

    builds = {each["build"]: service.build(each["build"], each["scope"]) for each in service.get("builds")["items"]}
    reviews = [service.get(f"/api/reviews/{each['id']}") for each in service.get("reviews")["items"]]
    return {
        "baseline": service.baseline(),
        "builds": {name: (each["status"], each["review_ids"], each["change_count"]) for name, each in builds.items()},
        "reviews": [(each["id"], each["status"], each["version"], len(each["history"])) for each in reviews],
        "decisions": len(service.get("decisions")["items"]),
        "flows": [(each["key"], each["status"]) for each in service.get("flows")["items"]],
        "audit": [(each["type"], each["details"]["build"]["build"]) for each in service.audit()],
        "tasks": distinct("ROPAGATE_QUEUE_URL"),
        "notifications": distinct("ROPAGATE_NOTIFY_QUEUE_URL"),
        "unfinished": [row.key for partition in (LEASES, OUTBOX) for row in wiring().service.table.query(partition)],
    }


def at_once(service, attempt):
    assert attempt()


@pytest.fixture(scope="module")
def clean():
    state = tell_story(at_once)
    assert [kind for kind, _ in state["tasks"]] == [*["review.requested"] * 2, "review.superseded", "review.decided"]
    assert (state["baseline"], state["unfinished"], state["notifications"][3][0]) == ("merge", [], "build.unusable")
    return state


@pytest.mark.parametrize("kind", KINDS)
def test_each_retry_may_fail_one_call_later_than_the_last(clean, kind, record_property):
    hit = Counter()

    def ever_later(service, attempt):
        for position in count():
            fault = Fault(kind, position)
            is_done = fault.strike(service.stack, attempt)
            if not fault.hit:
                assert is_done
                return
            hit[fault.hit] += 1

    assert tell_story(ever_later) == clean
    assert {"TransactWriteItems", "PutObject", "SendMessage", "DeleteItem"} <= set(hit)
    record_property("faults", hit.total())


@pytest.mark.deployed
@pytest.mark.parametrize("kind", KINDS)
def test_any_one_call_of_each_step_may_fail_and_one_retry_mends_it(clean, kind, record_property):
    hit = []

    def fail_once(service, attempt):
        fault = Fault(kind, position)
        assert fault.strike(service.stack, attempt) or attempt()
        hit.extend([(position, fault.hit)] if fault.hit else [])

    position = 0
    while not position or hit[-1][0] == position - 1:
        assert tell_story(fail_once) == clean, [each for each in hit if each[0] == position]
        position += 1
    record_property("faults", len(hit))


def throttled(request, send):
    if "X-Amz-Target" in request.headers:
        status, body = 400, b'{"__type": "ThrottlingException"}'
    else:
        status, body = 503, b"<Error><Code>SlowDown</Code></Error>"
    return AWSResponse(request.url, status, {}, HTTPResponse(io.BytesIO(body), preload_content=False))


def unanswered(request, send):
    send()
    raise ReadTimeoutError(endpoint_url="aws")


@pytest.mark.parametrize("mishap", [throttled, unanswered])
def test_the_sdks_own_retry_of_every_request_does_no_harm(clean, mishap, monkeypatch, record_property):
    real, sent = Endpoint._send, []

    def send(endpoint, request):
        if b"attempt=1" not in request.headers["amz-sdk-request"]:
            return real(endpoint, request)
        sent.append(request.url)
        return mishap(request, lambda: real(endpoint, request))

    def with_mishaps(service, attempt):
        with monkeypatch.context() as patch:
            patch.setattr(Endpoint, "_send", send)
            patch.setattr("botocore.retries.standard.ExponentialBackoff.delay_amount", lambda *_: 0)
            # Otherwise the SDK gives up once retries outnumber successes.
            patch.setattr("botocore.retries.quota.RetryQuota.acquire", lambda *_: True)
            assert attempt()

    assert tell_story(with_mishaps) == clean
    assert sent
    record_property("faults", len(sent))


def test_a_cancelled_transaction_is_tried_again_without_failing_its_caller(clean, record_property):
    cancelled = []

    def run(service, attempt):
        reasons = ["TransactionConflict", "ThrottlingError", "ProvisionedThroughputExceeded"]

        def cancel(operation, parameters, proceed):
            if operation != "TransactWriteItems" or not reasons:
                return proceed()
            cancelled.append({"Code": reasons.pop()})
            raise aws_error(
                operation, "TransactionCanceledException", CancellationReasons=[{"Code": "None"}, cancelled[-1]]
            )

        with intercepted(service.stack, cancel):
            assert attempt()

    assert tell_story(run) == clean
    assert cancelled
    record_property("faults", len(cancelled))


def test_every_earlier_step_may_come_again_in_reverse_and_the_index_may_be_empty(clean):
    attempts = []

    def lag(operation, parameters, proceed):
        return {"Items": []} if "IndexName" in parameters else proceed()

    def run(service, attempt):
        attempts.insert(0, attempt)
        with intercepted(service.stack, lag):
            assert all(each() for each in attempts)
            service.sweep()

    assert tell_story(run) == clean


def test_a_review_that_a_lagging_index_still_lists_as_pending_is_not_reminded_of(service):
    pull, replies = service.push(shop("mailing")), {}

    def frozen(operation, parameters, proceed):
        return replies.setdefault(json.dumps(parameters), proceed()) if "IndexName" in parameters else proceed()

    with intercepted(service.stack, frozen):
        service.sweep()
        service.get("reviews")
        service.approve(pull)
        service.travel(days=4)
        service.sweep()
        assert [each["status"] for each in service.get("reviews")["items"]] == ["pending"]
        assert service.status(pull) == "passed"
    assert service.news() == ["review.requested", "review.decided"]


def test_a_pull_request_that_overtakes_the_first_baseline_waits_for_it(empty):
    first, pull = empty.send("default", shop()), empty.send("branch", shop("mailing"))
    assert not empty.ingest("branch", pull)
    assert empty.build(pull, "branch")["status"] == "processing"
    assert empty.ingest("default", first) and empty.ingest("branch", pull)
    assert empty.build(pull, "branch")["status"] == "review_required"


def test_a_poison_message_holds_up_no_other_and_its_replay_ends_as_a_clean_run(service, monkeypatch):
    monkeypatch.setattr("ropagate.aws.upload_events._AFTER_ERROR", (0,) * 4)
    sqs = service.stack.client("sqs")
    queues = {url.split("-")[1]: url for url in sqs.list_queues()["QueueUrls"]}

    def dead_letters():
        counts = sqs.get_queue_attributes(QueueUrl=queues["IngestDeadLetters"], AttributeNames=["All"])
        return int(counts["Attributes"]["ApproximateNumberOfMessages"])

    def deny(operation, parameters, proceed):
        if "/poison/" in parameters.get("Key", ""):
            raise aws_error(operation, "AccessDenied")
        return proceed()

    sqs.send_message(QueueUrl=queues["IngestQueue"], MessageBody="not an event")
    poison, healthy = service.send("branch", shop("care"), "poison"), service.send("branch", shop("mailing"))
    with intercepted(service.stack, deny):
        service.stack.drain()
    assert (service.build(poison, "branch")["status"], dead_letters()) == ("failed", 2)
    assert service.tasks() == [service.build(healthy, "branch")["review_id"]]

    assert ropagate("replay", "ingest").stdout == "ingest: 2 sent back\n"
    service.stack.drain()
    assert (service.tasks(), dead_letters()) == ([service.build(poison, "branch")["review_id"]], 1)
