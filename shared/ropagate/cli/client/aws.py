"""Calls to AWS from the command line: an outage is retried, and any other fault is told plainly."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import boto3
from botocore import exceptions
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.config import Config

from ropagate.cli.client.retry import Outage, with_retries
from ropagate.cli.client.settings import setting
from ropagate.errors import UnusableInput

Result = TypeVar("Result")

# Retrying is left to `with_retries`, which bounds the whole wait.
ONE_TRY = Config(retries={"total_max_attempts": 1}, connect_timeout=5, read_timeout=10)
_PASSING_FAULTS = ("RequestTimeout", "RequestThrottled", "ThrottlingException")


def aws_session() -> boto3.Session:
    with plain_errors():
        # boto3 alone among AWS's tools overlooks AWS_REGION.
        return boto3.Session(region_name=setting("AWS_REGION") or None)


def signed_headers(session: boto3.Session, url: str) -> dict[str, str]:
    """Signature Version 4 for a GET of API Gateway."""
    request = AWSRequest("GET", url)

    def sign() -> None:
        credentials = session.get_credentials()
        if credentials is None:
            raise UnusableInput(
                "There is no ROPAGATE_TOKEN, no stored sign-in and no AWS credentials.",
                "As a person, run `ropagate login`. In CI, assume the uploader role first.",
            )
        named = re.search(r"\.execute-api\.([a-z0-9-]+)\.", url)
        if not (region := named[1] if named else session.region_name):
            raise exceptions.NoRegionError
        SigV4Auth(credentials.get_frozen_credentials(), "execute-api", region).add_auth(request)

    call_aws("AWS", sign, "Check that this job may assume its role.")
    return dict(request.headers.items())


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except exceptions.NoCredentialsError:
        raise UnusableInput(
            "No AWS credentials were found.",
            "In CI, assume the uploader role first. On the local stack, load its env file.",
        ) from None
    except exceptions.NoRegionError:
        raise UnusableInput("No AWS region is set.", "Set AWS_REGION to the stack's region.") from None
    except (exceptions.BotoCoreError, exceptions.ClientError, ValueError) as error:
        raise UnusableInput(f"The AWS settings are not usable: {error}", "Mend them and try again.") from None


def call_aws(name: str, call: Callable[[], Result], remedy: str) -> Result:
    """`remedy` is what to do about a refusal."""

    def attempt(_seconds: float) -> Result:
        try:
            return call()
        except (exceptions.ConnectionError, exceptions.HTTPClientError) as error:
            raise Outage("it does not answer") from error
        except exceptions.ClientError as error:
            status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
            if status >= 500 or status == 429 or error_code(error) in _PASSING_FAULTS:
                raise Outage(f"it answered {error_code(error)}") from error
            raise UnusableInput(f"{name} refused {error.operation_name}: {error_code(error)}.", remedy) from None

    with plain_errors():
        return with_retries(name, attempt)


def error_code(error: exceptions.ClientError) -> str:
    return error.response.get("Error", {}).get("Code", "")
