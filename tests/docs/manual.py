"""Reads the README and the pages under docs/."""

import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", *(f"docs/{page.name}" for page in sorted(ROOT.glob("docs/*.md")))]
_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


class Step(NamedTuple):
    line: str
    # None where the page shows no output.
    shown: str | None


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def prose(page):
    return _BLOCK.sub("", text_of(page))


def spans(page):
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(page))]


def blocks(page, *languages):
    return [body for language, body in _BLOCK.findall(text_of(page)) if language in languages]


def steps(page):
    for language, body in _BLOCK.findall(text_of(page).replace("\\\n", " ")):
        if language == "sh":
            yield from (Step(line, None) for line in body.splitlines())
        elif language == "console":
            yield from (Step(*step.split("\n", 1)) for step in re.split(r"^\$ ", body, flags=re.MULTILINE)[1:])


def shell_lines(page):
    return [step.line for step in steps(page)]
