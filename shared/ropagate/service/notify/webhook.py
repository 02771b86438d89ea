"""The message itself, signed as the Standard Webhooks specification describes."""

import base64
import hmac
import time

from ropagate.service.messages import Message
from ropagate.service.notify.delivery import NotDelivered, post_json
from ropagate.service.notify.secret import Secret


def send_to_webhook(secret: Secret, message: Message) -> None:
    body, timestamp = message.model_dump_json().encode(), str(int(time.time()))
    headers = {
        "webhook-id": message.id,
        "webhook-timestamp": timestamp,
        "webhook-signature": signature(secret.signing_key, message.id, timestamp, body),
    }
    post_json(secret.url, body, headers)


def signature(signing_key: str, message_id: str, timestamp: str, body: bytes) -> str:
    mac = hmac.digest(_key_bytes(signing_key), f"{message_id}.{timestamp}.".encode() + body, "sha256")
    return "v1," + base64.b64encode(mac).decode()


def _key_bytes(signing_key: str) -> bytes:
    encoded = signing_key.removeprefix("whsec_")
    try:
        key = signing_key.encode() if encoded == signing_key else base64.b64decode(encoded + "==")
    except ValueError:
        key = b""
    if not key:
        raise NotDelivered('its secret needs a signing key as "secret": whsec_ and then base64')
    return key
