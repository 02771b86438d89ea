"""Validates, traces and compares a build. Triggered through a queue when its marker is written."""

from typing import Any

from aws_lambda_powertools.utilities.batch import BatchProcessor, EventType, process_partial_response
from aws_lambda_powertools.utilities.batch.types import PartialItemFailureResponse
from aws_lambda_powertools.utilities.typing import LambdaContext

from ropagate.aws.upload_events import handle_upload_event


def handler(event: dict[str, Any], context: LambdaContext) -> PartialItemFailureResponse:
    # A marker that is ahead of its files is no fault of the function. The alarm on dead letters tells when one lasts.
    processor = BatchProcessor(EventType.SQS, raise_on_entire_batch_failure=False)
    return process_partial_response(event, handle_upload_event, processor, context)
