import pytest
from aws_lambda_powertools.utilities.parser import models

from ropagate.local.event_sources import Schedule
from tests.stack import eventually, take_messages


def crash(event):
    raise RuntimeError("select 'a-salt'")


def report_failure(event):
    return {"batchItemFailures": [{"itemIdentifier": event["Records"][0]["messageId"]}]}


def postpone(stack, event):
    (record,) = event["Records"]
    queue = record["eventSourceARN"].rpartition(":")[2]
    stack.client("sqs").change_message_visibility(
        QueueUrl=queue, ReceiptHandle=record["receiptHandle"], VisibilityTimeout=600
    )
    return report_failure(event)


def write_marker(stack):
    stack.client("s3").put_object(Bucket=stack.env["ROPAGATE_BUCKET"], Key="incoming/p/branch/1/build.json", Body=b"{}")


def write_item(stack, pk, **more):
    item = {"pk": {"S": pk}, "sk": {"S": "1"}, **more}
    stack.client("dynamodb").put_item(TableName=stack.env["ROPAGATE_TABLE"], Item=item)


def test_a_handled_message_is_delivered_once_in_lambdas_shape(stack, replace_handler):
    events = replace_handler("ingest")
    write_marker(stack)

    stack.drain()

    (event,) = events
    assert models.SqsModel.model_validate(event).Records[0].attributes.ApproximateReceiveCount == "1"
    assert take_messages(stack.client("sqs"), "ropagate-IngestDeadLetters") == []


@pytest.mark.parametrize("fail", [crash, report_failure])
def test_a_message_that_keeps_failing_ends_as_a_dead_letter(stack, replace_handler, fail, caplog):
    events = replace_handler("ingest", fail)
    write_marker(stack)

    def dead_letters():
        stack.drain()
        return take_messages(stack.client("sqs"), "ropagate-IngestDeadLetters")

    assert len(eventually(dead_letters)) == 1
    assert [event["Records"][0]["attributes"]["ApproximateReceiveCount"] for event in events] == list("12345")
    assert ("RuntimeError" in caplog.text) == (fail is crash)
    assert "a-salt" not in caplog.text


def test_a_running_stack_retries_by_itself_and_sooner_than_aws_would(live_stack, replace_handler, monkeypatch):
    monkeypatch.setattr("ropagate.local.event_sources.LONGEST_RETRY_SECONDS", 0)
    events = replace_handler("ingest", lambda event: postpone(live_stack, event) if len(events) == 1 else None)

    write_marker(live_stack)

    assert eventually(lambda: events[1:])[0]["Records"][0]["messageId"] == events[0]["Records"][0]["messageId"]


def test_draining_leaves_a_message_that_its_handler_postponed(stack, replace_handler):
    events = replace_handler("notifier", lambda event: postpone(stack, event))
    stack.client("sqs").send_message(QueueUrl=stack.env["ROPAGATE_NOTIFY_QUEUE_URL"], MessageBody="{}")

    stack.drain()

    assert len(events) == 1


def test_only_inserts_into_the_outbox_wake_the_publisher(stack, replace_handler):
    events = replace_handler("publisher")
    write_item(stack, "PROJECT#p")
    write_item(stack, "OUTBOX")
    write_item(stack, "OUTBOX", edited={"BOOL": True})

    stack.drain()

    scheduled, streamed = events
    assert models.EventBridgeModel.model_validate(scheduled).detail_type == "Scheduled Event"
    (record,) = models.DynamoDBStreamModel.model_validate(streamed).Records
    assert (record.eventName, record.dynamodb.Keys["pk"]) == ("INSERT", "OUTBOX")


def test_what_handlers_log_goes_to_stderr(stack, capfd):
    stack.client("s3").put_object(Bucket=stack.env["ROPAGATE_BUCKET"], Key="incoming/misplaced/build.json", Body=b"{}")

    stack.drain()

    out, err = capfd.readouterr()
    assert (out, "incoming/misplaced/build.json" in err) == ("", True)


def test_a_timer_fires_once_a_period(monkeypatch):
    now, fired = [0], []
    monkeypatch.setattr("ropagate.local.event_sources.time", type("Clock", (), {"time": lambda: now[0]}))
    schedule = Schedule(lambda: fired.append(now[0]), "rate(5 minutes)", at_once=False)

    for now[0] in (0, 299, 300, 301, 5000, 5001):
        schedule.step()

    assert fired == [300, 5000]
