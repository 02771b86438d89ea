"""One item for each message and channel, so that a retry or a duplicate sends only what is still owed."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ropagate.service.notify.delivery import LONGEST_WAIT, NotDelivered

if TYPE_CHECKING:
    from mypy_boto3_dynamodb import DynamoDBClient
    from mypy_boto3_dynamodb.type_defs import AttributeValueTypeDef

# Longer than the function may run.
_LEASE_SECONDS = 90
# Longer than a message can live in its queue and then as a dead letter.
_KEEP_SECONDS = 30 * 24 * 3600

_IS_NEW = "attribute_not_exists(pk)"
_IS_DUE = "(phase <> :sent AND not_before <= :now)"
# SQS hands a message to one worker at a time, so the same message coming again means that its worker is gone.
_WAS_OURS = "(phase = :sending AND holder = :holder)"


@dataclass(frozen=True, slots=True)
class TableReceipts:
    dynamodb: DynamoDBClient
    table: str
    message_id: str
    # SQS's id of the copy in hand. Duplicates of a message each have their own.
    holder: str

    def lease(self, channel: str) -> bool:
        try:
            self.dynamodb.put_item(
                TableName=self.table,
                Item=self._item(channel, "sending", _LEASE_SECONDS),
                ConditionExpression=f"{_IS_NEW} OR {_IS_DUE} OR {_WAS_OURS}",
                ExpressionAttributeValues={
                    ":sent": {"S": "sent"},
                    ":sending": {"S": "sending"},
                    ":holder": {"S": self.holder},
                    ":now": {"N": str(int(time.time()))},
                },
            )
        except self.dynamodb.exceptions.ConditionalCheckFailedException:
            item = self.dynamodb.get_item(TableName=self.table, Key=self._key(channel), ConsistentRead=True)["Item"]
            if item["phase"]["S"] == "sent":
                return False
            wait = max(1, int(item["not_before"]["N"]) - time.time())
            raise NotDelivered("its turn has not come", may_pass=True, retry_after=wait) from None
        return True

    def sent(self, channel: str) -> None:
        self.dynamodb.put_item(TableName=self.table, Item=self._item(channel, "sent", 0))

    def release(self, channel: str, rest_seconds: float) -> None:
        item = self._item(channel, "owed", math.ceil(min(rest_seconds, LONGEST_WAIT)))
        self.dynamodb.put_item(TableName=self.table, Item=item)

    def _key(self, channel: str) -> dict[str, AttributeValueTypeDef]:
        return {"pk": {"S": f"NOTIFIED#{self.message_id}"}, "sk": {"S": channel}}

    def _item(self, channel: str, phase: str, wait: int) -> dict[str, AttributeValueTypeDef]:
        now = int(time.time())
        return self._key(channel) | {
            "format_version": {"N": "1"},
            "phase": {"S": phase},
            "holder": {"S": self.holder},
            "not_before": {"N": str(now + wait)},
            "expires": {"N": str(now + _KEEP_SECONDS)},
        }
