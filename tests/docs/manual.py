"""Reads the README and the pages under docs/."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", *(f"docs/{page.name}" for page in sorted(ROOT.glob("docs/*.md")))]
_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def prose(page):
    return _BLOCK.sub("", text_of(page))


def blocks(page, *languages):
    return [body for language, body in _BLOCK.findall(text_of(page)) if language in languages]


def shell_lines(page):
    lines = "".join(blocks(page, "sh", "console")).replace("\\\n", " ").splitlines()
    return [line.removeprefix("$ ") for line in lines]
