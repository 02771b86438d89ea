"""The resolver, and how a plain function becomes one of its routes."""

import inspect
from collections.abc import Callable, Iterable
from functools import wraps
from json import JSONDecodeError
from typing import Annotated, Any, TypeVar
from urllib.parse import unquote

import msgspec
from aws_lambda_powertools.event_handler import APIGatewayHttpResolver, Response
from aws_lambda_powertools.event_handler.openapi.params import Query
from pydantic_core import to_json

from ropagate.aws.api.replies import JSON, File, Link, error_response
from ropagate.aws.wiring import wiring
from ropagate.service.ports import Service
from ropagate.service.schemas.common import Accepted, ErrorReply, Person

Endpoint = TypeVar("Endpoint", bound=Callable[..., object])
Limit = Annotated[int, Query(ge=1, le=200)]


def _strict_json(text: str) -> Any:
    """Unlike `json`, it refuses NaN and half a surrogate pair. Powertools answers only that module's error with 4xx."""
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise JSONDecodeError(str(error), "", 0) from None


app = APIGatewayHttpResolver(enable_validation=True, json_body_deserializer=_strict_json)
app.exception_handler(Exception)(error_response)


def service() -> Service:
    return wiring().service


def caller() -> Person:
    person: Person = app.context["caller"]
    return person


def route(
    method: str, path: str, media_types: Iterable[str] = (), *, may_wait: bool = False, model: type | None = None
) -> Callable[[Endpoint], Endpoint]:
    """The function's signature and docstring document it. It returns a model, or a File of a type or `model`."""

    def register(endpoint: Endpoint) -> Endpoint:
        signature = inspect.signature(endpoint)

        @wraps(endpoint)
        def respond(**arguments: object) -> Response[Any]:
            in_path = {name: unquote(str(value)) for name, value in arguments.items() if f"<{name}>" in path}
            return _response(endpoint(**arguments | in_path))

        # Powertools would validate the reply again, slowly, and cannot pass bytes through.
        respond.__signature__ = signature.replace(return_annotation=signature.empty)  # type: ignore[attr-defined]
        as_json = {JSON: {"model": model or signature.return_annotation}}
        content: Any = {each: {"schema": {}} for each in media_types} or as_json
        error: Any = {"description": "The request failed.", "content": {JSON: {"model": ErrorReply}}}
        responses: Any = {200: {"description": "Done.", "content": content}, 422: error}
        if may_wait:
            responses[202] = {"description": "With Prefer: respond-async.", "content": {JSON: {"model": Accepted}}}
        name = endpoint.__name__
        app.route(path, method, summary=endpoint.__doc__, operation_id=name, responses=responses)(respond)
        return endpoint

    return register


def _response(reply: object) -> Response[Any]:
    if isinstance(reply, Link):
        return Response(303, JSON, "", {"Location": reply.url})
    if not isinstance(reply, File):
        return Response(202 if isinstance(reply, Accepted) else 200, JSON, to_json(reply).decode())
    headers = {"Content-Disposition": f'attachment; filename="{reply.download_as}"'} if reply.download_as else {}
    return Response(200, reply.media_type, reply.content, headers)
