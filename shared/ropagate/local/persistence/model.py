"""What a stack holds, in AWS's own terms and not the emulator's, so that any release can load it."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

# An item, or its key, in DynamoDB's JSON.
Attributes = dict[str, Any]


@dataclass(frozen=True)
class StoredObject:
    body: bytes
    headers: dict[str, str]
    modified: datetime


@dataclass(frozen=True)
class StoredMessage:
    queue: str
    body: str
    attributes: dict[str, Any]
    receives: int


@dataclass
class StackData:
    """Everything, or what one request changed. None stands for what it deleted."""

    objects: dict[str, StoredObject | None] = field(default_factory=dict)
    items: dict[str, Attributes | None] = field(default_factory=dict)
    messages: dict[str, StoredMessage | None] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.objects or self.items or self.messages)
