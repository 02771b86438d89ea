"""Serves the HTTP API and the review page."""

from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from ropagate.aws.api.entry import respond


def handler(event: dict[str, Any], context: LambdaContext) -> dict[str, Any]:
    return respond(event, context)
