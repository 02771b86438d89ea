import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import boto3
import pytest
import urllib3
from botocore.exceptions import ClientError

from ropagate.local import provision
from ropagate.local.template import Template
from tests.stack import take_messages


def put(stack, sk, condition="attribute_not_exists(pk)"):
    item = {"pk": {"S": "TEST"}, "sk": {"S": sk}}
    return {"Put": {"TableName": stack.env["ROPAGATE_TABLE"], "Item": item, "ConditionExpression": condition}}


def sort_keys(stack):
    items = stack.client("dynamodb").scan(TableName=stack.env["ROPAGATE_TABLE"])["Items"]
    return sorted(item["sk"]["S"] for item in items)


def test_of_transactions_at_once_each_is_applied_whole_or_not_at_all(stack):
    dynamodb = stack.client("dynamodb")

    def attempt(number):
        try:
            dynamodb.transact_write_items(TransactItems=[put(stack, f"by {number}"), put(stack, f"seat {number % 5}")])
        except dynamodb.exceptions.TransactionCanceledException:
            return []
        return [f"by {number}", f"seat {number % 5}"]

    with ThreadPoolExecutor(8) as pool:
        won = [key for keys in pool.map(attempt, range(30)) for key in keys]

    assert len(won) == 10
    assert sort_keys(stack) == sorted(won)


def test_a_transaction_can_delete_and_leaves_other_items_alone(stack):
    dynamodb, table = stack.client("dynamodb"), stack.env["ROPAGATE_TABLE"]
    dynamodb.transact_write_items(TransactItems=[put(stack, "a"), put(stack, "b")])

    delete = {"Delete": {"TableName": table, "Key": {"pk": {"S": "TEST"}, "sk": {"S": "a"}}}}
    dynamodb.transact_write_items(TransactItems=[delete, put(stack, "c")])

    assert sort_keys(stack) == ["b", "c"]


@pytest.mark.parametrize(("queues_wait", "options"), [("0", {"WaitTimeSeconds": 20}), ("20", {})])
def test_a_long_poll_holds_up_nobody_and_gets_what_is_sent_meanwhile(stack, queues_wait, options):
    sqs, queue = stack.client("sqs"), stack.env["ROPAGATE_QUEUE_URL"]
    sqs.set_queue_attributes(QueueUrl=queue, Attributes={"ReceiveMessageWaitTimeSeconds": queues_wait})
    with ThreadPoolExecutor(1) as pool:
        poll = pool.submit(sqs.receive_message, QueueUrl=queue, **options)
        for _ in range(10):
            sqs.get_queue_attributes(QueueUrl=queue)
        assert not poll.done()
        sqs.send_message(QueueUrl=queue, MessageBody="late")

    assert [message["Body"] for message in poll.result()["Messages"]] == ["late"]


def test_only_a_marker_under_incoming_starts_the_ingest(stack):
    for key in ("incoming/p/default/1/manifest.json", "archive/p/build.json", "incoming/p/default/1/build.json"):
        stack.client("s3").put_object(Bucket=stack.env["ROPAGATE_BUCKET"], Key=key, Body=b"{}")

    (event,) = take_messages(stack.client("sqs"), "ropagate-IngestQueue")

    assert event["Records"][0]["s3"]["object"]["key"].replace("%2F", "/") == "incoming/p/default/1/build.json"


def test_a_file_large_enough_to_go_in_parts_arrives_whole(stack, tmp_path):
    data, bucket = bytes(range(256)) * 36_000, stack.env["ROPAGATE_BUCKET"]
    (tmp_path / "large").write_bytes(data)

    stack.client("s3").upload_file(str(tmp_path / "large"), bucket, "incoming/p/default/1/manifest.json")

    assert stack.client("s3").get_object(Bucket=bucket, Key="incoming/p/default/1/manifest.json")["Body"].read() == data


def test_a_presigned_link_works(stack):
    place = {"Bucket": stack.env["ROPAGATE_BUCKET"], "Key": "exports/x"}
    stack.client("s3").put_object(**place, Body=b"large")

    assert urllib3.request("GET", stack.client("s3").generate_presigned_url("get_object", place)).data == b"large"


@pytest.mark.parametrize(("service", "action"), [("s3", "list_buckets"), ("dynamodb", "list_tables")])
def test_data_is_refused_to_credentials_other_than_the_stacks(stack, service, action):
    stranger = boto3.client(service, aws_access_key_id="other", aws_secret_access_key="other")

    with pytest.raises(ClientError, match="env file"):
        getattr(stranger, action)()


@pytest.mark.parametrize("path", ["/ropagate-bucket", "/moto-api/data.json"])
def test_an_unsigned_request_never_reaches_the_emulator(stack, path):
    assert json.loads(urllib3.request("GET", stack.url + path).data)["error"]["code"] == "not_found"


def test_services_that_the_stack_has_no_use_for_are_refused(stack):
    with pytest.raises(ClientError, match="does not have this service"):
        stack.client("kinesis").list_streams()


def test_objects_expire_by_the_templates_lifecycle_rules(stack, monkeypatch):
    s3, bucket = stack.client("s3"), stack.env["ROPAGATE_BUCKET"]
    for key in ("exports/a", "incoming/a", "archive/a", "state/a"):
        s3.put_object(Bucket=bucket, Key=key, Body=b"")

    def left_after(days):
        later = datetime.now(UTC) + timedelta(days=days)
        monkeypatch.setattr(provision, "datetime", type("Clock", (), {"now": lambda _: later}))
        provision.expire_objects(Template(stack.url, {}), stack.client)
        return [each["Key"] for each in s3.list_objects_v2(Bucket=bucket)["Contents"]]

    assert left_after(days=2) == ["archive/a", "incoming/a", "state/a"]
    assert left_after(days=9000) == ["archive/a", "state/a"]
