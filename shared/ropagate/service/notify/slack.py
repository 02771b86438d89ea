"""A notice as Block Kit, for an incoming webhook."""

import html
import re
from urllib.parse import quote

import msgspec

from ropagate.service.messages import Message
from ropagate.service.notify.delivery import post_json
from ropagate.service.notify.notice import Notice, notice_of
from ropagate.service.notify.secret import Secret

# Slack refuses the whole message when one text is longer.
_HEADER_LIMIT = 150
_SECTION_LIMIT = 3000


def send_to_slack(secret: Secret, message: Message) -> None:
    post_json(secret.url, msgspec.json.encode(slack_payload(notice_of(message))))


def slack_payload(notice: Notice) -> dict[str, object]:
    """Users' words go in plain text only, where nothing mentions a channel, links or formats."""
    parts = (notice.sentences, tuple(f"• {question}" for question in notice.questions), notice.facts)
    blocks = [
        {"type": "header", "text": _plain(_fitted(notice.heading, _HEADER_LIMIT))},
        *({"type": "section", "text": _plain(_section(lines))} for lines in parts if lines),
    ]
    if notice.link:
        link = f"<{html.escape(quote(notice.link, safe=':/#?&=%'))}|{notice.link_label}>"
        blocks.append({"type": "section", "text": {"type": "mrkdwn", "text": link, "verbatim": True}})
    return {
        "text": _fitted(notice.heading, _SECTION_LIMIT),
        "mrkdwn": False,
        "unfurl_links": False,
        "blocks": blocks,
    }


def _plain(text: str) -> dict[str, object]:
    return {"type": "plain_text", "text": text, "emoji": False}


def _section(lines: tuple[str, ...]) -> str:
    """Short lines stay whole, and the long ones share the room that is left."""
    room, fitted = _SECTION_LIMIT, {}
    for done, line in enumerate(sorted(lines, key=len)):
        fitted[line] = _fitted(line, room // (len(lines) - done) - 1)
        room -= _length(fitted[line]) + 1
    return "\n".join(fitted[line] for line in lines)


def _fitted(text: str, limit: int) -> str:
    escaped = html.escape(text, quote=False)
    if _length(escaped) <= limit:
        return escaped
    start = escaped.encode("utf-16-le")[: 2 * (limit - 1)].decode("utf-16-le", errors="ignore")
    return re.sub(r"&\w*$", "", start) + "…"


def _length(text: str) -> int:
    """In UTF-16 units, the strictest way to count characters."""
    return len(text.encode("utf-16-le")) // 2
