"""Creates the template's table, queues and bucket. moto's own CloudFormation would drop the bucket's events."""

import json
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

from ropagate.local.template import Template, physical_name

Clients = Callable[[str], Any]

_TABLE_PROPERTIES = ("AttributeDefinitions", "KeySchema", "GlobalSecondaryIndexes", "BillingMode")


def provision(template: Template, client: Clients) -> None:
    for logical_id, table in template.resources("AWS::DynamoDB::Table").items():
        shape = {name: table[name] for name in _TABLE_PROPERTIES}
        client("dynamodb").create_table(TableName=physical_name(logical_id), **shape)
    queues = template.resources("AWS::SQS::Queue")
    for logical_id in sorted(queues, key=lambda name: "RedrivePolicy" in queues[name]):
        client("sqs").create_queue(QueueName=physical_name(logical_id), Attributes=_attributes(queues[logical_id]))
    for logical_id, bucket in template.resources("AWS::S3::Bucket").items():
        _create_bucket(physical_name(logical_id), bucket, client)


def _attributes(queue: dict[str, Any]) -> dict[str, str]:
    return {name: json.dumps(value) for name, value in queue.items()}


def _create_bucket(name: str, bucket: dict[str, Any], client: Clients) -> None:
    """Without versions, which would all stay in memory."""
    client("s3").create_bucket(Bucket=name)
    for_queues = [
        {"QueueArn": each["Queue"], "Events": [each["Event"]], "Filter": {"Key": {"FilterRules": rules}}}
        for each in bucket["NotificationConfiguration"]["QueueConfigurations"]
        for rules in [each["Filter"]["S3Key"]["Rules"]]
    ]
    client("s3").put_bucket_notification_configuration(
        Bucket=name, NotificationConfiguration={"QueueConfigurations": for_queues}
    )
    for queue in {each["QueueArn"] for each in for_queues}:
        # S3's test event is no work, and would make every start load the analyser.
        client("sqs").purge_queue(QueueUrl=queue.rpartition(":")[2])


def expire_objects(template: Template, client: Clients) -> None:
    """Applies the bucket's lifecycle rules, which moto stores but never acts on."""
    for logical_id, bucket in template.resources("AWS::S3::Bucket").items():
        for rule in bucket["LifecycleConfiguration"]["Rules"]:
            if "ExpirationInDays" in rule:
                oldest = datetime.now(UTC) - timedelta(days=rule["ExpirationInDays"])
                _delete_before(oldest, physical_name(logical_id), rule["Prefix"], client("s3"))


def _delete_before(oldest: datetime, bucket: str, prefix: str, s3: Any) -> None:
    pages = s3.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
    for key in [each["Key"] for page in pages for each in page.get("Contents", ()) if each["LastModified"] < oldest]:
        s3.delete_object(Bucket=bucket, Key=key)
