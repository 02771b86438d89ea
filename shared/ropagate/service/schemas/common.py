"""What every route shares: callers, errors and lists."""

from enum import StrEnum
from typing import Generic, TypeVar

from pydantic import BaseModel, Field

Item = TypeVar("Item")


class Role(StrEnum):
    VIEWER = "viewer"
    REVIEWER = "reviewer"
    ADMIN = "admin"


class Problem(BaseModel):
    code: str
    message: str
    remedy: str


class ErrorReply(BaseModel):
    error: Problem


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    # Pass it as `cursor` for the next page.
    next_cursor: str | None = None


class Accepted(BaseModel):
    """The download is being made."""

    # Ask here until the status is no longer 202.
    path: str = Field(pattern="^/api/(projects|exports)/")


class Person(BaseModel):
    name: str
    role: Role
