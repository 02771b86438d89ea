"""Logs and metrics. An error's text can quote SQL or a row, so only its type and place are ever written."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from aws_lambda_powertools import Logger, single_metric
from aws_lambda_powertools.metrics import MetricUnit
from botocore.exceptions import ClientError

logger = Logger(service="ropagate")


class Failure(Exception):
    """Stands in for an error whose text must not reach the log, where Lambda prints what a handler raises."""


def log_failure(error: Exception, **context: object) -> None:
    frames = [f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, ClientError):
        context |= {"operation": error.operation_name, "code": error.response.get("Error", {}).get("Code")}
    logger.error("Failed", extra={"error": type(error).__name__, "frames": frames[-30:], **context})


@contextmanager
def discreetly(**context: object) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        log_failure(error, **context)
        raise Failure(type(error).__name__) from None


def count(name: str, value: int = 1) -> None:
    with single_metric(name=name, unit=MetricUnit.Count, value=value, namespace="ropagate"):
        pass
