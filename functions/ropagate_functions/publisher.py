"""Moves messages from the outbox to the queues. The table's stream and a timer only wake it."""

from aws_lambda_powertools.utilities.typing import LambdaContext

from ropagate.aws.telemetry import count, discreetly
from ropagate.aws.wiring import wiring
from ropagate.service.publish import drain_outbox


def handler(event: object, context: LambdaContext) -> None:
    with discreetly():
        if sent := drain_outbox(wiring().service):
            count("MessagesPublished", sent)
