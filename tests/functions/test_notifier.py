"""The deployed handler, on the local stack, with Slack, the webhook and SES as loopback servers."""

import json
import threading
import time
import uuid
from types import SimpleNamespace

import pytest

from ropagate.aws.notify import handler as notify
from ropagate.aws.notify import receipts
from ropagate.local.stack import LocalStack
from ropagate.service.notify import dispatch
from tests.cli.client.builds import shop, upload
from tests.mock_server import HANG_UP, MockServer, Reply
from tests.projects import ropagate
from tests.service.faults import KINDS, Fault
from tests.service.notify.messages import example_in_manual, message

KEY = "whsec_" + "a2V5" * 8


@pytest.fixture(scope="module")
def stack():
    with LocalStack(pump=False) as running:
        yield running


@pytest.fixture
def channels(stack, monkeypatch):
    with MockServer() as slack, MockServer() as webhook, MockServer(lambda _: Reply({"MessageId": "1"})) as ses:
        secret = stack.client("secretsmanager").create_secret(Name=str(uuid.uuid4()), SecretString=f"{slack.url}/T0/B0")
        value = json.dumps({"url": f"{webhook.url}/private-path", "secret": KEY})
        stack.client("ssm").put_parameter(Name="/webhook", Value=value, Type="SecureString", Overwrite=True)
        monkeypatch.setenv("ROPAGATE_SLACK_SECRET", secret["ARN"])
        monkeypatch.setenv("ROPAGATE_WEBHOOK_SECRET", "/webhook")
        monkeypatch.setenv("ROPAGATE_EMAIL_FROM", "ropagate@example.com")
        monkeypatch.setenv("ROPAGATE_EMAIL_TO", "dpo@example.com, privacy@example.com")
        monkeypatch.setenv("AWS_ENDPOINT_URL_SESV2", ses.url)
        pauses = []
        monkeypatch.setattr(dispatch, "time", SimpleNamespace(sleep=pauses.append))

        def counts():
            return [len(each.requests) for each in (slack, webhook, ses)]

        yield SimpleNamespace(slack=slack, webhook=webhook, ses=ses, pauses=pauses, counts=counts)


def new_body(**changed):
    return message(id=uuid.uuid4().hex, **changed).model_dump_json()


def received(stack, *bodies):
    """The event that Lambda would make of these, fresh from the queue."""
    sqs, queue, records = stack.client("sqs"), stack.env["ROPAGATE_NOTIFY_QUEUE_URL"], []
    for body in bodies:
        sqs.send_message(QueueUrl=queue, MessageBody=body)
        [got] = sqs.receive_message(QueueUrl=queue, AttributeNames=["All"])["Messages"]
        record = {"messageId": got["MessageId"], "receiptHandle": got["ReceiptHandle"], "attributes": got["Attributes"]}
        records.append(record | {"body": body, "eventSource": "aws:sqs"})
    return {"Records": records}


def failures(stack, event):
    return [failure["itemIdentifier"] for failure in stack.invoke("notifier", event)["batchItemFailures"]]


def test_each_channel_gets_the_message_with_a_link_to_the_review(stack, channels):
    body = new_body()
    assert failures(stack, received(stack, body)) == []
    [slack], [webhook], [mail] = channels.slack.requests, channels.webhook.requests, channels.ses.requests
    assert message().url in slack.json["blocks"][-1]["text"]["text"]
    assert webhook.json == json.loads(body)
    assert mail.json["Destination"] == {"ToAddresses": ["dpo@example.com", "privacy@example.com"]}
    assert message().url in mail.json["Content"]["Simple"]["Body"]["Text"]["Data"]


def test_an_upload_with_a_new_flow_reaches_people_in_words(stack, channels, tmp_path):
    for branch, project in (("main", shop()), ("feature", shop("diagnosis"))):
        upload(project.write(tmp_path / branch), branch, f"revision-of-{branch}")
        stack.drain()
    assert channels.counts() == [1, 1, 1]
    text = channels.ses.requests[0].json["Content"]["Simple"]["Body"]["Text"]["Data"]
    assert "Article 9" in text
    assert "- export_diagnosis is new. export_diagnosis.diagnosis now holds" in text
    assert text.endswith(f"{stack.url}/#/reviews/{channels.webhook.requests[0].json['review_id']}\n")


def test_the_manuals_code_verifies_the_webhook_and_refuses_an_altered_body(stack, channels):
    failures(stack, received(stack, new_body(title="Zoë's change")))
    [request], names = channels.webhook.requests, {}
    exec(example_in_manual("python"), names)
    assert names["is_from_ropagate"](KEY, request.headers, request.body)
    assert not names["is_from_ropagate"](KEY, request.headers, request.body.replace(b"pending", b"approved"))


def test_a_duplicate_sends_nothing(stack, channels):
    body = new_body()
    assert failures(stack, received(stack, body, body)) == []
    assert channels.counts() == [1, 1, 1]


def test_a_superseded_review_goes_to_the_webhook_only(stack, channels):
    assert failures(stack, received(stack, new_body(type="review.superseded"))) == []
    assert channels.counts() == [0, 1, 0]


def test_short_faults_are_retried_at_once_after_the_wait_asked_for(stack, channels):
    channels.slack.queued = [Reply(status=429, headers={"Retry-After": 3}), HANG_UP]
    channels.ses.queued = [Reply({}, 429, {"x-amzn-ErrorType": "TooManyRequestsException"})]
    assert failures(stack, received(stack, new_body())) == []
    assert channels.counts() == [3, 1, 2]
    assert 3 in channels.pauses


@pytest.mark.parametrize(("broken", "counts"), [("slack", [2, 1, 1]), ("webhook", [1, 2, 1]), ("ses", [1, 1, 2])])
def test_a_retry_sends_only_to_the_channel_that_failed(stack, channels, broken, counts):
    getattr(channels, broken).queued = [Reply({}, 400)]
    event = received(stack, new_body())
    assert failures(stack, event) == [event["Records"][0]["messageId"]]
    assert failures(stack, event) == []
    assert channels.counts() == counts


def test_a_long_retry_after_rests_that_channel_and_no_other(stack, channels, monkeypatch):
    channels.slack.queued = [Reply(status=429, headers={"Retry-After": 600})]
    channels.webhook.queued = [Reply(status=404)]
    with MockServer(lambda _: Reply({})) as sqs:
        monkeypatch.setenv("AWS_ENDPOINT_URL_SQS", sqs.url)
        event = received(stack, new_body())
        assert failures(stack, event)
        assert failures(stack, event)
    assert channels.counts() == [1, 2, 1]
    first, second = (request.json["VisibilityTimeout"] for request in sqs.requests)
    assert first == 30
    assert 500 < second <= 600
    monkeypatch.setattr(receipts, "time", SimpleNamespace(time=lambda: time.time() + 601))
    monkeypatch.setenv("AWS_ENDPOINT_URL_SQS", stack.url)
    assert failures(stack, event) == []
    assert channels.counts() == [2, 2, 1]


def test_a_slow_channel_holds_up_no_other(stack, channels):
    together = threading.Barrier(3, timeout=60)

    def answer_once_all_are_called(_):
        together.wait()
        return Reply({})

    channels.slack.answer = channels.webhook.answer = channels.ses.answer = answer_once_all_are_called
    assert failures(stack, received(stack, new_body())) == []
    assert channels.counts() == [1, 1, 1]


def test_a_killed_workers_claim_holds_off_a_duplicate_but_not_its_own_retry(stack, channels):
    body = new_body()
    event, duplicate = received(stack, body), received(stack, body)
    holder, table = event["Records"][0]["messageId"], stack.env["ROPAGATE_TABLE"]
    receipts.TableReceipts(stack.client("dynamodb"), table, json.loads(body)["id"], holder).lease("slack")
    assert failures(stack, duplicate)
    assert channels.counts() == [0, 1, 1]
    assert failures(stack, event) == failures(stack, duplicate) == []
    assert channels.counts() == [1, 1, 1]


def test_a_missing_secret_fails_its_own_channel_and_no_address_is_logged(stack, channels, monkeypatch, caplog):
    monkeypatch.setenv("ROPAGATE_SLACK_SECRET", "no-such-secret")
    channels.webhook.answer = lambda _: HANG_UP
    assert failures(stack, received(stack, new_body()))
    assert channels.counts() == [0, 3, 1]
    logged = repr([vars(record) for record in caplog.records]) + caplog.text
    assert "ResourceNotFoundException" in logged
    assert "private-path" not in logged
    assert KEY not in logged


def test_ses_gets_at_most_fifty_recipients_at_a_time(stack, channels, monkeypatch):
    monkeypatch.setenv("ROPAGATE_EMAIL_TO", ",".join(f"reviewer{number}@example.com" for number in range(51)))
    assert failures(stack, received(stack, new_body())) == []
    assert sorted(len(request.json["Destination"]["ToAddresses"]) for request in channels.ses.requests) == [1, 50]


def test_a_poison_message_fails_alone(stack, channels):
    event = received(stack, "not a message", new_body())
    assert failures(stack, event) == [event["Records"][0]["messageId"]]
    assert channels.counts() == [1, 1, 1]


def test_with_no_channel_a_message_is_done(stack):
    assert failures(stack, received(stack, new_body())) == []


def test_a_dead_letter_is_replayed_to_the_channel_that_missed_it(stack, channels, monkeypatch):
    monkeypatch.setattr(notify, "_FIRST_WAIT", 0)
    channels.slack.answer = lambda _: Reply(b"channel_is_archived", 410)
    stack.client("sqs").send_message(QueueUrl=stack.env["ROPAGATE_NOTIFY_QUEUE_URL"], MessageBody=new_body())
    stack.drain()
    assert channels.counts() == [8, 1, 1]
    channels.slack.answer = lambda _: Reply()
    assert ropagate("replay", "notify").stdout == "notify: 1 sent back\n"
    stack.drain()
    assert channels.counts() == [9, 1, 1]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("alone", ["SLACK_SECRET", "WEBHOOK_SECRET", "EMAIL_TO"])
def test_whichever_call_fails_the_retry_delivers_and_repeats_only_what_has_no_receipt(
    stack, channels, monkeypatch, alone, kind
):
    for other in {"SLACK_SECRET", "WEBHOOK_SECRET", "EMAIL_TO"} - {alone}:
        monkeypatch.delenv(f"ROPAGATE_{other}")
    # The claim, the secret or SES, and the receipt.
    for position in range(3):
        event, fault, earlier = received(stack, new_body()), Fault(kind, position), sum(channels.counts())
        assert fault.strike(stack, lambda event=event: not failures(stack, event)) or not failures(stack, event)
        is_unrecorded = (position, kind) == (2, "before") or (fault.hit == "SendEmail" and kind != "before")
        assert (bool(fault.hit), sum(channels.counts()) - earlier) == (True, 1 + is_unrecorded)
