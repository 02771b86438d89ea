"""Tells people about reviews. Triggered by the notifier's own queue."""

from typing import Any

from aws_lambda_powertools.utilities.batch import BatchProcessor, EventType, process_partial_response
from aws_lambda_powertools.utilities.batch.types import PartialItemFailureResponse
from aws_lambda_powertools.utilities.typing import LambdaContext

from ropagate.aws.notify.handler import Notifier
from ropagate.aws.settings import Settings


def handler(event: dict[str, Any], context: LambdaContext) -> PartialItemFailureResponse:
    # A channel's bad hour is no fault of the function. The alarm on dead letters tells when it lasts.
    processor = BatchProcessor(EventType.SQS, raise_on_entire_batch_failure=False)
    return process_partial_response(event, Notifier(Settings()).notify, processor, context)
