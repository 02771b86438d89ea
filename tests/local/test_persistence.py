import shutil
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import ClientError

from ropagate.errors import UnusableInput
from ropagate.local.persistence.sqlite import FILE_NAME, DataFolder
from ropagate.local.stack import LocalStack

BUCKET, TABLE, QUEUE = "ropagate-bucket", "ropagate-Table", "ropagate-ReviewQueue"
KEY = {"pk": {"S": "TEST"}, "sk": {"S": "é"}}
ITEM = KEY | {
    "number": {"N": "12345678901234567890.5"},
    "binary": {"B": b"\xff\x00"},
    "nested": {"M": {"list": {"L": [{"NULL": True}, {"BOOL": False}, {"B": b"\xfe"}, {"M": {"S": {"S": ""}}}]}}},
    "set": {"SS": ["a"]},
}


def opened(folder):
    return LocalStack(data_dir=folder, pump=False)


def object_keys(stack):
    return [each["Key"] for each in stack.client("s3").list_objects_v2(Bucket=BUCKET).get("Contents", ())]


def received(stack, queue=QUEUE):
    options = {"MaxNumberOfMessages": 10, "MessageAttributeNames": ["All"], "VisibilityTimeout": 600}
    return stack.client("sqs").receive_message(QueueUrl=queue, **options).get("Messages", [])


def test_objects_come_back_with_their_headers_and_times_and_raise_no_second_event(tmp_path):
    place = {"Bucket": BUCKET, "Key": "incoming/p/default/1/build.json"}
    with opened(tmp_path) as stack:
        stack.client("s3").put_object(**place, Body=b"old")
        stack.client("s3").put_object(**place, Body=b"\xff", ContentType="text/csv", Metadata={"format": "1"})
        stack.client("s3").put_object(Bucket=BUCKET, Key="gone", Body=b"")
        stack.client("s3").delete_objects(Bucket=BUCKET, Delete={"Objects": [{"Key": "gone"}]})
        before = stack.client("s3").head_object(**place)

    with opened(tmp_path) as stack:
        after = stack.client("s3").get_object(**place)
        assert after["Body"].read() == b"\xff"
        assert all(after[name] == before[name] for name in ("ContentType", "Metadata", "LastModified", "ETag"))
        assert object_keys(stack) == [place["Key"]]
        assert len(received(stack, "ropagate-IngestQueue")) == 2


def test_items_come_back_as_last_written_by_any_kind_of_write(tmp_path):
    other, gone = ({"pk": {"S": "TEST"}, "sk": {"S": name}} for name in ("other", "gone"))
    with opened(tmp_path) as stack:
        dynamodb = stack.client("dynamodb")
        dynamodb.transact_write_items(TransactItems=[{"Put": {"TableName": TABLE, "Item": ITEM}}])
        dynamodb.batch_write_item(RequestItems={TABLE: [{"PutRequest": {"Item": item}} for item in (other, gone)]})
        for _ in range(2):
            one = {":one": {"N": "1"}}
            dynamodb.update_item(
                TableName=TABLE, Key=other, UpdateExpression="ADD n :one", ExpressionAttributeValues=one
            )
        dynamodb.delete_item(TableName=TABLE, Key=gone)

    with opened(tmp_path) as stack:
        assert stack.client("dynamodb").scan(TableName=TABLE)["Items"] == [other | {"n": {"N": "2"}}, ITEM]


def test_messages_come_back_until_they_are_deleted(tmp_path):
    attributes = {
        "type": {"DataType": "String", "StringValue": "a"},
        "b": {"DataType": "Binary", "BinaryValue": b"\xff"},
    }
    with opened(tmp_path) as stack:
        sqs = stack.client("sqs")
        for body in ("deleted", "in flight"):
            sqs.send_message(QueueUrl=QUEUE, MessageBody=body)
        sqs.delete_message(QueueUrl=QUEUE, ReceiptHandle=received(stack)[0]["ReceiptHandle"])
        sent = sqs.send_message(QueueUrl=QUEUE, MessageBody="unread", MessageAttributes=attributes)

    with opened(tmp_path) as stack:
        in_flight, unread = received(stack)

    assert (in_flight["Body"], unread["Body"]) == ("in flight", "unread")
    assert (unread["MessageId"], unread["MessageAttributes"]) == (sent["MessageId"], attributes)


def test_credentials_last_as_long_as_the_folder_and_only_its_owner_reads_them(tmp_path):
    def credentials(folder):
        with opened(folder) as stack:
            return stack.token, stack.env["AWS_ACCESS_KEY_ID"]

    assert credentials(tmp_path / "a") == credentials(tmp_path / "a") != credentials(tmp_path / "b")
    assert stat.S_IMODE((tmp_path / "a" / FILE_NAME).stat().st_mode) == 0o600


def test_without_a_folder_nothing_is_kept():
    with opened(None) as first:
        first.client("s3").put_object(Bucket=BUCKET, Key="a", Body=b"")

    with opened(None) as second:
        assert object_keys(second) == []
        assert second.token != first.token


def test_a_half_written_last_request_is_dropped_whole(tmp_path):
    with opened(tmp_path / "live") as stack:
        for build in "12":
            stack.client("s3").put_object(Bucket=BUCKET, Key=f"incoming/p/default/{build}/build.json", Body=b"{}")
        shutil.copytree(tmp_path / "live", tmp_path / "torn")
    log = tmp_path / "torn" / f"{FILE_NAME}-wal"
    log.write_bytes(log.read_bytes()[:-100])

    with opened(tmp_path / "torn") as stack:
        assert object_keys(stack) == ["incoming/p/default/1/build.json"]
        assert len(received(stack, "ropagate-IngestQueue")) == 1


def test_what_cannot_be_saved_is_neither_acknowledged_nor_shown(tmp_path, monkeypatch):
    save, is_full = DataFolder.save, [True]

    def save_unless_full(folder, changed):
        if is_full:
            raise sqlite3.OperationalError("database or disk is full")
        save(folder, changed)

    monkeypatch.setattr(DataFolder, "save", save_unless_full)
    with opened(tmp_path):
        s3 = boto3.client("s3", config=Config(retries={"total_max_attempts": 1}))
        with pytest.raises(ClientError, match="InternalError"):
            s3.put_object(Bucket=BUCKET, Key="a", Body=b"")
        with pytest.raises(ClientError, match="InternalError"):
            s3.get_object(Bucket=BUCKET, Key="a")
        is_full.clear()
        s3.get_object(Bucket=BUCKET, Key="a")

    with opened(tmp_path) as stack:
        assert object_keys(stack) == ["a"]


@pytest.mark.parametrize("is_new", [True, False])
def test_a_folder_in_use_is_refused(tmp_path, is_new):
    if not is_new:
        DataFolder(tmp_path).close()

    with closing(DataFolder(tmp_path)), pytest.raises(UnusableInput, match="Another ropagate local"):
        DataFolder(tmp_path)


def test_a_folder_from_a_later_release_is_refused_and_untouched(tmp_path):
    DataFolder(tmp_path).close()
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as db:
        db.execute("pragma user_version = 2")
    before = (tmp_path / FILE_NAME).read_bytes()

    with pytest.raises(UnusableInput, match="Upgrade"), opened(tmp_path):
        pass

    assert (tmp_path / FILE_NAME).read_bytes() == before


def test_a_damaged_folder_is_refused_and_untouched(tmp_path):
    (tmp_path / FILE_NAME).write_bytes(b"something else" * 100)

    with pytest.raises(UnusableInput, match="Cannot read"), opened(tmp_path):
        pass

    assert (tmp_path / FILE_NAME).read_bytes() == b"something else" * 100


def test_a_folder_in_the_first_format_opens(tmp_path):
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as db:
        db.executescript(Path(__file__).with_name("folder_format_1.sql").read_text(encoding="utf-8"))

    with opened(tmp_path) as stack:
        assert stack.token == "27c7f665fafe9b18ef7b904db1bd94e69b23e56e"
        assert stack.client("s3").get_object(Bucket=BUCKET, Key="archive/a")["LastModified"].year == 2026
        assert stack.client("dynamodb").get_item(TableName=TABLE, Key=KEY)["Item"]["binary"] == {"B": b"\xff\x00"}
        assert [message["Body"] for message in received(stack)] == ["unread"]
