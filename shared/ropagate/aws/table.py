"""The table on DynamoDB. An item is its keys, a format version and a JSON body."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from botocore.exceptions import ClientError

from ropagate.review.stored import FORMAT_VERSION
from ropagate.service.ports import Key, LostRace, Row

if TYPE_CHECKING:
    from mypy_boto3_dynamodb import DynamoDBClient

_Item = dict[str, Any]

_IS_NEW_PROJECT = "attribute_not_exists(pk)"
_IS_UNCHANGED = "version = :read"
# The SDK retries no cancelled transaction, not even one that was only throttled.
_RACES = {"ConditionalCheckFailed", "TransactionConflict", "ThrottlingError", "ProvisionedThroughputExceeded"}
# Sort keys are printable ASCII, so these bound them all.
_FIRST, _LAST = " ", "\x7f"


@dataclass(frozen=True, slots=True)
class DynamoTable:
    client: DynamoDBClient
    name: str

    def get(self, key: Key) -> Row | None:
        item = self.client.get_item(TableName=self.name, Key=_key(key), ConsistentRead=True).get("Item")
        return _row(item) if item else None

    def put(self, row: Row) -> None:
        self.client.put_item(TableName=self.name, Item=_item(row))

    def delete(self, key: Key) -> None:
        self.client.delete_item(TableName=self.name, Key=_key(key))

    def query(
        self,
        partition: str,
        *,
        prefix: str = "",
        after: str | None = None,
        descending: bool = False,
        limit: int | None = None,
        index: bool = False,
    ) -> list[Row]:
        low, high = prefix or _FIRST, prefix + _LAST
        if after:
            low, high = (low, min(high, after)) if descending else (max(low, after), high)
        if low > high:
            return []
        pk, sk = ("gsi1pk", "gsi1sk") if index else ("pk", "sk")
        request: _Item = {
            "TableName": self.name,
            "KeyConditionExpression": f"{pk} = :partition AND {sk} BETWEEN :low AND :high",
            "ExpressionAttributeValues": {":partition": {"S": partition}, ":low": {"S": low}, ":high": {"S": high}},
            "ScanIndexForward": not descending,
            **({"IndexName": "gsi1"} if index else {"ConsistentRead": True}),
            # BETWEEN includes `after` itself.
            **({"Limit": limit + 1} if limit else {}),
        }
        rows: list[Row] = []
        for page in self.client.get_paginator("query").paginate(**request):
            rows += [_row(item) for item in page["Items"] if item[sk]["S"] != after]
            if limit and len(rows) >= limit:
                break
        return rows[:limit]

    def transact(self, project: Row, version: int, puts: Sequence[Row], deletes: Sequence[Key]) -> None:
        guard: _Item = {"ConditionExpression": _IS_NEW_PROJECT}
        if version > 1:
            guard = {
                "ConditionExpression": _IS_UNCHANGED,
                "ExpressionAttributeValues": {":read": {"N": str(version - 1)}},
            }
        writes: list[Any] = [
            {"Put": {"TableName": self.name, "Item": _item(project) | {"version": {"N": str(version)}}, **guard}},
            *({"Put": {"TableName": self.name, "Item": _item(row)}} for row in puts),
            *({"Delete": {"TableName": self.name, "Key": _key(key)}} for key in deletes),
        ]
        try:
            self.client.transact_write_items(TransactItems=writes)
        except ClientError as error:
            if _RACES.isdisjoint(reason.get("Code") for reason in error.response.get("CancellationReasons", ())):
                raise
            raise LostRace from None


def _key(key: Key) -> _Item:
    return {"pk": {"S": key.partition}, "sk": {"S": key.sort}}


def _item(row: Row) -> _Item:
    item = _key(row.key) | {"format_version": {"N": str(FORMAT_VERSION)}, "body": {"S": row.body}}
    if row.index:
        item |= {"gsi1pk": {"S": row.index.partition}, "gsi1sk": {"S": row.index.sort}}
    if row.expires:
        item["expires"] = {"N": str(int(row.expires.timestamp()))}
    return item


def _row(item: _Item) -> Row:
    index = Key(item["gsi1pk"]["S"], item["gsi1sk"]["S"]) if "gsi1pk" in item else None
    return Row(Key(item["pk"]["S"], item["sk"]["S"]), item["body"]["S"], index)
