"""A build's folder in the bucket, and its marker `build.json`."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    StringConstraints,
    ValidationError,
    field_validator,
    model_validator,
)

from ropagate.artifacts.decode import decode_text
from ropagate.errors import UnusableInput

MARKER_NAME = "build.json"
INCOMING = "incoming/"
# The only other objects that wake the ingest function: exports/PROJECT/ID/request.json and links/PROJECT/request.json.
EXPORTS, LINKS, REQUEST_NAME = "exports/", "links/", "request.json"
MAX_MARKER_BYTES = 64 * 1024
MAX_FILES = 100
# A project's name stands in IAM policies. A build's is whatever a job calls its folder.
_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.:+=@-]{0,127}")
_MAX_BUILD_NAME = 128

_Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=300)]
_Sentence = Annotated[str, AfterValidator(lambda text: text[:4000])]
_FileName = Annotated[str, StringConstraints(pattern=r"^[^/\x00-\x1f]{1,200}$")]
_Sha256 = Annotated[str, StringConstraints(pattern=r"^[0-9a-fA-F]{64}$", to_lower=True)]


class BranchKind(StrEnum):
    DEFAULT = "default"
    BRANCH = "branch"


@dataclass(frozen=True, slots=True)
class BuildKey:
    """What the key prefix says. IAM guards the prefix, so no file's content can overrule it."""

    project: str
    scope: BranchKind
    build: str

    @property
    def folder(self) -> str:
        return f"{INCOMING}{self.project}/{self.scope}/{self.build}/"

    @classmethod
    def of_object(cls, key: str) -> "BuildKey | None":
        """None unless the object lies directly in a build's folder."""
        match = re.fullmatch(rf"{INCOMING}([^/]+)/(default|branch)/([^/]+)/[^/]+", key)
        if not match or not is_name(match[1]) or not is_build_name(match[3]):
            return None
        return cls(match[1], BranchKind(match[2]), match[3])

    @classmethod
    def of_marker(cls, key: str) -> "BuildKey | None":
        return cls.of_object(key) if key.endswith(f"/{MARKER_NAME}") else None


def is_name(text: str) -> bool:
    return _NAME.fullmatch(text) is not None


def is_build_name(text: str) -> bool:
    return 0 < len(text) <= _MAX_BUILD_NAME and text.isprintable() and "/" not in text and text not in (".", "..")


class Commit(BaseModel):
    """Where a build comes from, by the uploader's word."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    branch: _Text | None = None
    revision: _Text | None = None
    commit_time: datetime | None = None
    merge_base: _Text | None = None
    pull_request: _Text | None = None
    pull_request_url: _Text | None = None
    # The commit's author: an e-mail address, or `Name <address>`.
    author: _Text | None = None

    @model_validator(mode="before")
    @classmethod
    def _drop_blanks(cls, values: object) -> object:
        """A script leaves "" where a CI variable is unset."""
        if not isinstance(values, dict):
            return values
        return {name: value for name, value in values.items() if value not in ("", None)}

    @field_validator("commit_time")
    @classmethod
    def _in_utc(cls, moment: datetime | None) -> datetime | None:
        if moment and not 1970 <= moment.year < 9000:
            raise ValueError("out of range")
        return moment and (moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC))

    @field_validator("pull_request_url")
    @classmethod
    def _only_web_links(cls, url: str | None) -> str | None:
        return url if url and re.fullmatch(r"https?://[^\s<>|@\"]+", url) else None


class Refusal(BaseModel):
    """Why the uploader sent no files. One that cannot be read cannot be scrubbed."""

    cause: _Sentence
    remedy: _Sentence


class Marker(Commit):
    """Written last. Every field is optional, and unknown keys are ignored."""

    format_version: Literal[1] = 1
    # Each file's name in the folder, and the SHA-256 of its bytes as stored. If there are any, only these are read.
    files: dict[_FileName, _Sha256] = {}
    refusal: Refusal | None = None

    @property
    def commit(self) -> Commit:
        return Commit.model_validate(self.model_dump(include=set(Commit.model_fields)))


def read_marker(data: bytes) -> Marker:
    remedy = "Write a JSON object with the documented fields; {} will do."
    try:
        return Marker.model_validate_json(decode_text(data, MARKER_NAME).strip() or "{}")
    except ValidationError as error:
        place = error.errors()[0]["loc"]
        fault = f"has an unusable value for {place[0]}" if place else "is not a JSON object"
        raise UnusableInput(f"{MARKER_NAME} {fault}.", remedy) from None
