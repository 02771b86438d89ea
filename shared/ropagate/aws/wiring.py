"""The service's collaborators on AWS, made on first use and kept while the process lives."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING

import boto3
from botocore.config import Config

from ropagate.aws.bucket import S3Bucket, S3Cache, s3_client
from ropagate.aws.settings import Settings
from ropagate.aws.table import DynamoTable
from ropagate.service.ports import Audience, Service

if TYPE_CHECKING:
    from mypy_boto3_sqs import SQSClient

_RETRYING = Config(retries={"mode": "standard", "total_max_attempts": 5}, connect_timeout=3, read_timeout=10)
# The local stack runs every function in one process, and a boto3 session is not safe for threads.
_CREATING = threading.Lock()


@dataclass(frozen=True, slots=True)
class SqsQueues:
    client: SQSClient
    urls: Mapping[Audience, str]

    def send(self, audience: Audience, body: str) -> None:
        # SQS refuses these two characters, and JSON may spell them out.
        escaped = body.replace("\ufffe", "\\ufffe").replace("\uffff", "\\uffff")
        self.client.send_message(QueueUrl=self.urls[audience], MessageBody=escaped)


@dataclass(frozen=True, slots=True)
class Wiring:
    settings: Settings
    service: Service
    bucket: S3Bucket
    sqs: SQSClient


@cache
def wiring() -> Wiring:
    settings = Settings()
    with _CREATING:
        bucket = S3Bucket(s3_client(_RETRYING), settings.bucket)
        table = DynamoTable(boto3.client("dynamodb", config=_RETRYING), settings.table)
        sqs = boto3.client("sqs", config=_RETRYING)
    urls = {Audience.REVIEW_QUEUE: settings.queue_url, Audience.NOTIFIER: settings.notify_queue_url}
    queues = SqsQueues(sqs, urls)
    service = Service(table, bucket, queues, partial(S3Cache, bucket), settings.page_url, settings.audit_days)
    return Wiring(settings, service, bucket, sqs)
