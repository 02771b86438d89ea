"""All that reaches past moto's API into its memory: to see what a request changed, and to put contents back."""

import json
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC
from typing import Any

from moto.core.base_backend import BackendDict
from moto.core.model_instances import reset_model_data
from moto.dynamodb.models import dynamodb_backends
from moto.dynamodb.models.dynamo_type import DynamoType
from moto.s3.models import FakeKey, s3_backends
from moto.sqs.models import Message, sqs_backends

from ropagate.local.persistence.model import Attributes, StackData, StoredMessage, StoredObject
from ropagate.local.template import ACCOUNT, REGION

_KEY = ("pk", "sk")


def forget_everything() -> None:
    BackendDict.reset()
    reset_model_data()


def item_id(item: Attributes) -> str:
    return json.dumps([item[name] for name in _KEY])


class MotoState:
    """Callers take turns."""

    def __init__(self, bucket: str, table: str) -> None:
        self._bucket, self._table = bucket, table
        self._s3: Any = s3_backends[ACCOUNT]["aws"]
        self._sqs: Any = sqs_backends[ACCOUNT][REGION]
        self._dynamodb: Any = dynamodb_backends[ACCOUNT][REGION]
        self._seen_objects: dict[str, FakeKey] = {}
        self._seen_messages: dict[str, StoredMessage] = {}

    def keys_written(self, request: dict[str, Any]) -> list[Attributes]:
        """The keys that a DynamoDB write names. A malformed one names none, and moto will refuse it."""
        try:
            singles = [request, *(write for entry in request.get("TransactItems", ()) for write in entry.values())]
            writes = [write for write in singles if write.get("TableName") == self._table]
            batch = request.get("RequestItems", {}).get(self._table, ())
            writes += [write for entry in batch for write in entry.values()]
            return [{name: (write.get("Key") or write["Item"])[name] for name in _KEY} for write in writes]
        except (AttributeError, KeyError, TypeError):
            return []

    def item(self, key: Attributes) -> Attributes | None:
        partition, sort = (DynamoType(key[name]) for name in _KEY)
        found = self._dynamodb.get_table(self._table).items.get(partition, {}).get(sort)
        return None if found is None else dict(found.to_json()["Attributes"])

    @contextmanager
    def narrowed_to(self, keys: list[Attributes]) -> Iterator[None]:
        """Hides the other items, as moto copies the whole table before each transaction."""
        table = self._dynamodb.get_table(self._table)
        everything, table.items = table.items, defaultdict(dict)
        places = [(DynamoType(key["pk"]), DynamoType(key["sk"])) for key in keys]
        _copy_items(places, everything, table.items)
        try:
            yield
        finally:
            table = self._dynamodb.get_table(self._table)  # A rollback replaces it.
            _copy_items(places, table.items, everything)
            table.items = everything

    def changed_objects(self) -> dict[str, StoredObject | None]:
        """Since the last call."""
        before, now = self._seen_objects, dict(self._s3.get_bucket(self._bucket).keys.items())
        self._seen_objects = now
        written = {name: _stored(key) for name, key in now.items() if before.get(name) is not key}
        return {**dict.fromkeys(before.keys() - now.keys()), **written}

    def changed_messages(self) -> dict[str, StoredMessage | None]:
        """Since the last call. Those that a consumer has received but not deleted count as held."""
        before = self._seen_messages
        self._seen_messages = now = {
            held.id: StoredMessage(name, held.body, held.message_attributes, held.approximate_receive_count)
            for name, queue in self._sqs.queues.items()
            for held in queue._messages
        }
        written = {key: message for key, message in now.items() if before.get(key) != message}
        return {**dict.fromkeys(before.keys() - now.keys()), **written}

    def has_visible_message(self, queue: str) -> bool:
        return queue not in self._sqs.queues or bool(self._sqs.queues[queue].messages)

    def default_wait(self, queue: str) -> int:
        return int(getattr(self._sqs.queues.get(queue), "receive_message_wait_time_seconds", 0))

    def hide_at_most(self, queue: str, seconds: float) -> None:
        for message in self._sqs.queues[queue]._messages:
            message.visible_at = min(message.visible_at, (time.time() + seconds) * 1000)

    def release_copies(self) -> None:
        """moto keeps every object that it ever made, for its dashboard."""
        reset_model_data()

    def restore(self, contents: StackData) -> None:
        for name, stored in contents.objects.items():
            if stored:
                key = self._s3.put_object(self._bucket, name, stored.body, disable_notification=True)
                key.set_metadata(dict(stored.headers))
                key.last_modified = stored.modified.replace(tzinfo=None)
                self._seen_objects[name] = key
        for item in filter(None, contents.items.values()):
            self._dynamodb.put_item(self._table, item)
        for message_id, sent in contents.messages.items():
            if sent:
                self._restore_message(message_id, sent)

    def _restore_message(self, message_id: str, sent: StoredMessage) -> None:
        message = Message(message_id, sent.body)
        message.message_attributes = sent.attributes
        message.approximate_receive_count = sent.receives
        message.mark_sent()
        # A queue that a user made comes back with its messages.
        queue = self._sqs.queues.get(sent.queue) or self._sqs.create_queue(sent.queue)
        queue.add_message(message)
        self._seen_messages[message_id] = sent


def _stored(key: FakeKey) -> StoredObject:
    return StoredObject(key.value, dict(key.metadata), key.last_modified.replace(tzinfo=UTC))


def _copy_items(places: list[tuple[DynamoType, DynamoType]], source: Any, target: Any) -> None:
    for partition, sort in places:
        if sort in source[partition]:
            target[partition][sort] = source[partition][sort]
        else:
            target[partition].pop(sort, None)
