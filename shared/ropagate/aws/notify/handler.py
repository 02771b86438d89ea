"""Delivers one message of the notifier's queue, and sets when it comes back if a channel is still owed it."""

import math
from functools import cache

import boto3
from aws_lambda_powertools.utilities.data_classes.sqs_event import SQSRecord
from botocore.config import Config
from pydantic import ValidationError

from ropagate.aws.notify.channels import configured_channels
from ropagate.aws.notify.receipts import TableReceipts
from ropagate.aws.settings import Settings
from ropagate.aws.telemetry import log_failure, logger
from ropagate.service.messages import Message
from ropagate.service.notify.delivery import LONGEST_WAIT, NotDelivered
from ropagate.service.notify.dispatch import dispatch

_FIRST_WAIT = 30
_PROMPT = Config(retries={"mode": "standard"}, connect_timeout=2, read_timeout=3)


class Notifier:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._session = _session()
        self._channels = configured_channels(settings, self._session)

    def notify(self, record: SQSRecord) -> None:
        message = _read(record)
        if not self._channels:
            return
        dynamodb = self._session.client("dynamodb", config=_PROMPT)
        receipts = TableReceipts(dynamodb, self._settings.table, message.id, holder=record.message_id)
        try:
            failures = dispatch(message, self._channels, receipts)
        except Exception as error:
            # The batch processor swallows errors, so this is the only trace of one.
            log_failure(error, message_id=message.id)
            failures = {"the channels without a receipt": NotDelivered(type(error).__name__)}
        for channel, failure in failures.items():
            logger.warning("Not delivered", channel=channel, reason=str(failure), message_id=message.id)
        if failures:
            self._come_back(record, list(failures.values()))
            raise NotDelivered(f"still owed to {', '.join(failures)}")

    def _come_back(self, record: SQSRecord, failures: list[NotDelivered]) -> None:
        """When the first channel is due. The receipts keep the others waiting as long as they asked."""
        backoff = _FIRST_WAIT * 2 ** (int(record.attributes.approximate_receive_count) - 1)
        wait = min(LONGEST_WAIT, *(max(failure.retry_after, backoff) for failure in failures))
        self._session.client("sqs", config=_PROMPT).change_message_visibility(
            QueueUrl=self._settings.notify_queue_url,
            ReceiptHandle=record.receipt_handle,
            VisibilityTimeout=math.ceil(wait),
        )


@cache
def _session() -> boto3.Session:
    return boto3.Session()


def _read(record: SQSRecord) -> Message:
    try:
        return Message.model_validate_json(record.body)
    except ValidationError:
        # Pydantic's own error would quote the body.
        logger.warning("Not a message that this version reads", sqs_message_id=record.message_id)
        raise NotDelivered("it is not a message that this version reads") from None
