"""Keeps users' text as text in each place that it is written."""

import re

# Control characters other than tab and newline, and the marks that reorder text on screen.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def terminal_text(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text)


def one_line(text: str) -> str:
    return terminal_text(" ".join(text.split()))


def mermaid_label(text: str) -> str:
    """For use between double quotes."""
    return re.sub(r"[^\w .,:/=+-]", lambda match: f"#{ord(match[0])};", one_line(text))


def markdown_text(text: str) -> str:
    """Also keeps `@team`, `#12`, `:emoji:` and addresses from becoming mentions and links."""
    escaped = re.sub(r"[\\`*\[\]<>&|~$!#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=^\d)[.)]", r"\\\g<0>", one_line(text))
    return re.sub(r"([@#]|:(?=\S)|\bwww(?=\.))", "\\1\u200b", escaped)
