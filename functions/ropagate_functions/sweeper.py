"""Starts quiet uploads, fails stuck builds, sends reminders and prunes the archive. Triggered by a timer."""

from aws_lambda_powertools.utilities.typing import LambdaContext

from ropagate.aws.telemetry import Failure, discreetly, log_failure
from ropagate.aws.wiring import wiring
from ropagate.service.sweep import sweep


def handler(event: object, context: LambdaContext) -> None:
    with discreetly():
        failures = sweep(wiring().service, log_failure)
    if failures:
        raise Failure(f"{failures} chores failed")
