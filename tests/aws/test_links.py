"""A reply that is too large for Lambda waits in the bucket, behind a link."""

import io
from urllib.parse import urlsplit

import boto3
import openpyxl
import pytest
import urllib3
from botocore.config import Config
from botocore.stub import Stubber

from ropagate.aws.api import replies
from ropagate.aws.bucket import S3Bucket, s3_client
from tests.cli.client.builds import shop, upload
from tests.projects import ropagate
from tests.stack import call, stack  # noqa: F401


@pytest.mark.parametrize("region", ["eu-south-1", "eu-central-2", "eu-south-2", "eu-west-1"])
def test_a_link_names_the_buckets_own_region(region, monkeypatch):
    for name in ("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(boto3, "DEFAULT_SESSION", boto3.Session("key", "secret", region_name=region))
    client = s3_client(Config())
    with Stubber(client) as stubber:
        stubber.add_response("put_object", {})
        link = S3Bucket(client, "builds").share(b"", "text/csv", "attachment")
    assert urlsplit(link).hostname == f"builds.s3.{region}.amazonaws.com"


def test_the_command_line_and_a_browser_download_the_record_through_its_link(stack, tmp_path, monkeypatch):  # noqa: F811
    assert upload(shop("email").write(tmp_path / "target"), "main", "a" * 40).exit_code == 0
    stack.drain()
    monkeypatch.setattr(replies, "MAX_REPLY_BYTES", 1000)

    assert ropagate("record", "--project", "shop", "-o", tmp_path / "record.xlsx").exit_code == 0
    assert stack.client("s3").list_objects_v2(Bucket=stack.env["ROPAGATE_BUCKET"], Prefix="exports/")["KeyCount"] == 1

    reply = call(stack, "GET", "/api/projects/shop/record?format=xlsx", headers={"Prefer": "return=link"})
    download = urllib3.request("GET", reply.headers["Location"])
    assert ".xlsx" in download.headers["Content-Disposition"]
    for content in (download.data, (tmp_path / "record.xlsx").read_bytes()):
        workbook = openpyxl.load_workbook(io.BytesIO(content))
        assert any("Send the newsletter" in row for sheet in workbook for row in sheet.values)
