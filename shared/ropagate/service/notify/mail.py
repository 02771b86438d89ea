"""A notice as an e-mail. It has no HTML part, so no user's text can become markup."""

from ropagate.service.notify.notice import Notice

_SUBJECT_LIMIT = 200


def subject_of(notice: Notice) -> str:
    return f"[ropagate] {notice.heading}"[:_SUBJECT_LIMIT]


def body_of(notice: Notice) -> str:
    paragraphs = (
        " ".join(notice.sentences),
        "\n".join(f"- {question}" for question in notice.questions),
        "\n".join(notice.facts),
        f"{notice.link_label}:\n{notice.link}" if notice.link else "",
    )
    return "\n\n".join(filter(None, paragraphs)) + "\n"
