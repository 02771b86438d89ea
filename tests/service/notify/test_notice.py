import html
import json

import pytest

from ropagate.service.messages import Message, MessageType
from ropagate.service.notify.delivery import NotDelivered, retry_after_seconds
from ropagate.service.notify.mail import body_of, subject_of
from ropagate.service.notify.notice import notice_of
from ropagate.service.notify.secret import read_secret
from ropagate.service.notify.slack import slack_payload
from ropagate.service.notify.webhook import signature
from tests.service.notify.messages import MANUAL, message

HOSTILE = "<!channel> <https://example.com|click> *bold* & \x1b[2J\r\nBcc: someone@example.com"


def slack_texts(**changed):
    return [block["text"] for block in slack_payload(notice_of(message(**changed)))["blocks"]]


def test_a_request_says_what_changed_why_it_matters_and_where_to_decide():
    notice = notice_of(message(change_count=5, question_count=3))
    assert subject_of(notice) == "[ropagate] Privacy review needed: shop"
    assert body_of(notice) == (
        "The review asks 3 questions, about 5 changes in the use of personal data. "
        "Data goes to a recipient outside the organisation. Its author is waiting for a decision.\n\n"
        "- mailing_list is new. E-mail addresses reach 1 table and the mailer.\n- and 2 more\n\n"
        "Personal data: email\nAuthor: engineer@example.com\nPull request: 41\nBranch: newsletter\n"
        "Review: 8d41c09a77e2\n\n"
        "Open the review:\nhttps://ropagate.example.com/#/reviews/8d41c09a77e2\n"
    )


@pytest.mark.parametrize(
    ("changed", "said"),
    [
        ({"scope": "default"}, "already on the default branch"),
        ({"scope": "default", "blocking": False}, "Nothing is blocked"),
        ({"questions": [], "question_count": 0}, "- The exposure mailer now receives email."),
        ({"type": "baseline.held", "status": "forbidden", "review_id": None}, "A forbidden change was merged"),
        ({"is_special": True}, "Article 9 or 10"),
        ({"type": "review.decided", "outcome": "approved", "status": "pending"}, "Some changes approved: shop"),
        ({"type": "review.decided", "outcome": "rejected", "status": "rejected"}, "Changes rejected: shop"),
        ({"type": "review.overridden", "expires_at": "2026-03-03T12:00:00+02:00"}, "Until: 2026-03-03 10:00 UTC"),
        ({"type": "review.commented", "actor": "dpo@example.com", "reason": "Ask first"}, "Comment: Ask first"),
        ({"type": "project.quiet", "review_id": None}, "Open the inbox"),
    ],
)
def test_a_notice_tells_what_is_at_stake(changed, said):
    notice = notice_of(message(**changed))
    assert said in subject_of(notice) + body_of(notice)


@pytest.mark.parametrize("kind", MessageType)
def test_every_type_links_to_the_page_and_is_in_the_manual(kind):
    assert slack_texts(type=kind)[-1]["text"] == f"<{message().url}|Open the review>"
    assert f"| `{kind}` |" in MANUAL


def test_the_manual_lists_every_field():
    assert [name for name in Message.model_fields if f"`{name}`" not in MANUAL] == []


def test_users_text_stays_text():
    fields = {"project": HOSTILE, "title": HOSTILE, "replaced": [HOSTILE], "reason": HOSTILE}
    fields["questions"] = [{"id": "a", "summary": f"a {HOSTILE}", "change_count": 1}]
    notice = notice_of(message(**fields, commit={"branch": HOSTILE}))
    payload = slack_payload(notice)
    link = payload["blocks"].pop()
    assert {block["text"]["type"] for block in payload["blocks"]} == {"plain_text"}
    assert not {"<", ">"} & set(json.dumps(payload))
    assert "channel" not in link["text"]["text"]
    assert subject_of(notice).isprintable()
    assert "\nBcc" not in body_of(notice)
    assert "\x1b" not in body_of(notice)


@pytest.mark.parametrize("letter", ["x", "&", "😀"])
def test_long_texts_are_cut_to_slacks_limits_and_short_ones_survive(letter):
    long = letter * 4000
    questions = [{"id": "a", "summary": f"{n}{long}", "change_count": 1} for n in range(10)]
    header, *sections = slack_texts(project=long, title=long, questions=questions, reason=long)
    assert len(header["text"].encode("utf-16-le")) <= 2 * 150
    assert all(0 < len(section["text"].encode("utf-16-le")) <= 2 * 3000 for section in sections)
    assert [html.unescape(line)[-2:] for line in sections[1]["text"].splitlines()] == [f"{letter}…"] * 10
    assert "Pull request: 41" in sections[2]["text"]


def test_the_signature_matches_the_standard_webhooks_test_vector():
    key, message_id = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", "msg_p5jXN8AQM9LWM0D4loKWxJek"
    signed = signature(key, message_id, "1614265330", b'{"test": 2432232314}')
    assert signed == "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="


@pytest.mark.parametrize("key", ["", "whsec_", "whsec_é"])
def test_nothing_is_signed_with_an_unusable_key(key):
    with pytest.raises(NotDelivered, match="signing key"):
        signature(key, "id", "1", b"{}")


@pytest.mark.parametrize("form", ["{}", "\ufeff {}\r\n", '{{"url": "{}"}}', '{{"WEBHOOK_URL": " {} "}}'])
def test_a_secret_is_read_as_people_store_it(form):
    assert read_secret(form.format("https://example.com/hook")).url == "https://example.com/hook"


@pytest.mark.parametrize("text", ["", "[]", "xoxb-token", "http://example.com/hook", "http://localhost.example.com/"])
def test_a_secret_without_a_safe_address_is_refused(text):
    with pytest.raises(NotDelivered, match="neither an https:// URL"):
        read_secret(text)


def test_retry_after_is_seconds_or_a_date():
    assert retry_after_seconds(" 120 ") == 120
    assert retry_after_seconds("Fri, 01 Jan 2999 00:00:00 GMT") > 3600
    assert [retry_after_seconds(text) for text in (None, "soon", "-1", "Mon, 01 Jan 2001 00:00:00 GMT")] == [0] * 4
