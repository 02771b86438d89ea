"""Stands in for Lambda's event sources: queues, the table's stream and schedules."""

import json
import logging
import time
import traceback
import uuid
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, Protocol

from ropagate.local.emulator import Emulator
from ropagate.local.lambdas import Function
from ropagate.local.template import ACCOUNT, REGION, Properties

# Not below "ropagate", which is the handlers' logger and writes JSON.
log = logging.getLogger("ropagate-local")

# Time for a file to catch up with its marker. On AWS a handler may ask for minutes, which nobody at a laptop waits.
LONGEST_RETRY_SECONDS = 15

_SECONDS = {"minute": 60, "hour": 3600, "day": 86400}


class EventSource(Protocol):
    def step(self) -> bool:
        """Delivers at most one event, and says whether there was anything to do."""


def log_failure(what: str, error: Exception) -> None:
    """Without the error's text, which could quote an artifact."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    log.error("%s failed: %s at %s:%s", what, type(error).__name__, place.filename, place.lineno)


def _deliver(function: Function, event: object) -> tuple[bool, Any]:
    try:
        return True, function.invoke(event)
    except Exception as error:
        log_failure(f"The {function.name} function", error)
        return False, None


class QueueSource:
    """Being a queue's only consumer, it can leave a failed message hidden for a moment and not for an hour."""

    def __init__(self, function: Function, source: Properties, emulator: Emulator, sqs: Any, retry_after: int) -> None:
        self._function, self._source, self._emulator, self._sqs = function, source, emulator, sqs
        self._retry_after = retry_after
        self._queue: str = source["Queue"].rpartition(":")[2]

    def step(self) -> bool:
        if not self._emulator.has_visible_message(self._queue):
            return False
        messages = self._sqs.receive_message(
            QueueUrl=self._queue,
            MaxNumberOfMessages=self._source["BatchSize"],
            VisibilityTimeout=self._retry_after,
            MessageSystemAttributeNames=["All"],
            MessageAttributeNames=["All"],
        ).get("Messages", [])
        for message in self._handled(messages) if messages else ():
            self._sqs.delete_message(QueueUrl=self._queue, ReceiptHandle=message["ReceiptHandle"])
        if self._retry_after:
            self._emulator.hasten(self._queue, LONGEST_RETRY_SECONDS)
        return True

    def _handled(self, messages: list[Properties]) -> list[Properties]:
        returned, result = _deliver(self._function, {"Records": [self._record(message) for message in messages]})
        reports = result and "ReportBatchItemFailures" in self._source.get("FunctionResponseTypes", ())
        failed = {failure["itemIdentifier"] for failure in result.get("batchItemFailures", ())} if reports else set()
        return [message for message in messages if returned and message["MessageId"] not in failed]

    def _record(self, message: Properties) -> Properties:
        return {
            "messageId": message["MessageId"],
            "receiptHandle": message["ReceiptHandle"],
            "body": message["Body"],
            "attributes": message["Attributes"],
            "messageAttributes": {
                name: {"dataType": value["DataType"], "stringValue": value.get("StringValue")}
                for name, value in message.get("MessageAttributes", {}).items()
            },
            "md5OfBody": message["MD5OfBody"],
            "eventSource": "aws:sqs",
            "eventSourceARN": self._source["Queue"],
            "awsRegion": REGION,
        }


class StreamSource:
    def __init__(self, function: Function, source: Properties, emulator: Emulator, retry_after: int) -> None:
        self._function, self._source, self._emulator = function, source, emulator
        self._retry_after = retry_after
        self._patterns = [json.loads(each["Pattern"]) for each in source["FilterCriteria"]["Filters"]]

    def step(self) -> bool:
        records = [self._record(name, key) for name, key in self._emulator.take_stream()]
        wanted = [record for record in records if any(matches(pattern, record) for pattern in self._patterns)]
        for _ in range(1 + self._source["MaximumRetryAttempts"] if wanted else 0):
            if _deliver(self._function, {"Records": wanted})[0]:
                break
            time.sleep(self._retry_after)
        return bool(wanted)

    def _record(self, name: str, key: Properties) -> Properties:
        return {
            "eventID": uuid.uuid4().hex,
            "eventName": name,
            "eventVersion": "1.1",
            "eventSource": "aws:dynamodb",
            "eventSourceARN": self._source["Stream"],
            "awsRegion": REGION,
            "dynamodb": {
                "ApproximateCreationDateTime": int(time.time()),
                "Keys": key,
                "SequenceNumber": str(time.time_ns()),
                "SizeBytes": len(json.dumps(key)),
                "StreamViewType": "KEYS_ONLY",
            },
        }


def matches(pattern: Any, value: Any) -> bool:
    """Lambda's event filters, as far as the template uses them: equality and prefixes."""
    if isinstance(pattern, dict):
        return isinstance(value, dict) and all(matches(rule, value.get(name)) for name, rule in pattern.items())
    return any(str(value).startswith(rule["prefix"]) if isinstance(rule, dict) else value == rule for rule in pattern)


class Schedule:
    def __init__(self, action: Callable[[], object], rate: str, *, at_once: bool) -> None:
        count, unit = rate.removeprefix("rate(").removesuffix(")").split()
        self._action = action
        self._period = int(count) * _SECONDS[unit.removesuffix("s")]
        # The wall clock, as the other one stops while a laptop sleeps.
        self._due = time.time() + (0 if at_once else self._period)

    def step(self) -> bool:
        if time.time() < self._due:
            return False
        self._due = time.time() + self._period
        self._action()
        return True


def run_scheduled(function: Function) -> None:
    event = {
        "version": "0",
        "id": str(uuid.uuid4()),
        "detail-type": "Scheduled Event",
        "source": "aws.events",
        "account": ACCOUNT,
        "time": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "region": REGION,
        "resources": [f"arn:aws:events:{REGION}:{ACCOUNT}:rule/{function.name}"],
        "detail": {},
    }
    _deliver(function, event)
