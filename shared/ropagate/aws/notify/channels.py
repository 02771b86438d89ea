"""The channels that the settings switch on, with their secrets and SES."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from ropagate.aws.settings import Settings
from ropagate.service.messages import Message
from ropagate.service.notify.delivery import NotDelivered
from ropagate.service.notify.dispatch import Channel
from ropagate.service.notify.mail import body_of, subject_of
from ropagate.service.notify.notice import notice_of
from ropagate.service.notify.secret import Secret, read_secret
from ropagate.service.notify.slack import send_to_slack
from ropagate.service.notify.webhook import send_to_webhook

if TYPE_CHECKING:
    from mypy_boto3_sesv2 import SESV2Client

_MAX_RECIPIENTS = 50
# Retrying is left to the dispatcher, so that all its tries fit in the function's time.
_ONE_TRY = Config(retries={"total_max_attempts": 1}, connect_timeout=2, read_timeout=4)


def configured_channels(settings: Settings, session: boto3.Session) -> list[Channel]:
    channels = []
    if settings.slack_secret:
        slack = _secret_reader(settings.slack_secret, session)
        channels.append(Channel("slack", lambda message: send_to_slack(slack(), message)))
    if settings.webhook_secret:
        webhook = _secret_reader(settings.webhook_secret, session)
        channels.append(Channel("webhook", lambda message: send_to_webhook(webhook(), message), False))
    addresses = list(dict.fromkeys(filter(None, map(str.strip, re.split("[,;\n]", settings.email_to)))))
    for start in range(0, len(addresses), _MAX_RECIPIENTS):
        ses, group = session.client("sesv2", config=_ONE_TRY), addresses[start : start + _MAX_RECIPIENTS]
        channels.append(
            Channel(f"email-{start // _MAX_RECIPIENTS + 1}", partial(_mail, ses, settings.email_from, group))
        )
    return channels


def _secret_reader(name: str, session: boto3.Session) -> Callable[[], Secret]:
    """A secret is read at each send, so a rotated one counts at once and a missing one fails its own channel only."""
    if re.match(r"/|arn:[^:]+:ssm:", name):
        ssm = session.client("ssm", config=_ONE_TRY)

        def fetch() -> str:
            return ssm.get_parameter(Name=name, WithDecryption=True)["Parameter"].get("Value", "")
    else:
        secrets = session.client("secretsmanager", config=_ONE_TRY)

        def fetch() -> str:
            return secrets.get_secret_value(SecretId=name).get("SecretString", "")

    def read() -> Secret:
        with _as_not_delivered("its secret could not be read"):
            return read_secret(fetch())

    return read


def _mail(ses: SESV2Client, sender: str, recipients: list[str], message: Message) -> None:
    notice = notice_of(message)
    with _as_not_delivered("SES did not take it"):
        ses.send_email(
            FromEmailAddress=sender,
            Destination={"ToAddresses": recipients},
            Content={
                "Simple": {
                    "Subject": {"Data": subject_of(notice), "Charset": "UTF-8"},
                    "Body": {"Text": {"Data": body_of(notice), "Charset": "UTF-8"}},
                }
            },
        )


@contextmanager
def _as_not_delivered(what: str) -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        code = error.response.get("Error", {}).get("Code", "")
        status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
        raise NotDelivered(f"{what} ({code})", may_pass=status >= 500 or status == 429 or "Throttl" in code) from None
    except BotoCoreError as error:
        raise NotDelivered(f"{what} ({type(error).__name__})", may_pass=True) from None
