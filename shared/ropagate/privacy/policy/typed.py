"""The base classes of what is stored, and of what a person typed."""

from collections.abc import Mapping
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, model_validator

from ropagate.privacy.spelling import did_you_mean, quoted, squash


class Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class KeyFault(ValueError):
    """A fault in one key of a mapping, so that the message can give that key's line."""

    def __init__(self, key: object, message: str) -> None:
        super().__init__(message)
        self.key = str(key)


class Typed(Strict):
    """A mapping that a person typed: keys in any letter case, and an empty value for "not said"."""

    other_keys: ClassVar[Mapping[str, str]] = {}
    # The field that a lone text fills.
    shorthand: ClassVar[str | None] = None

    @model_validator(mode="before")
    @classmethod
    def _read_keys(cls, given: Any) -> Any:
        if isinstance(given, str) and cls.shorthand:
            return {cls.shorthand: given}
        if not isinstance(given, Mapping):
            return {} if given is None else given
        values: dict[str, Any] = {}
        for key, value in given.items():
            name = cls._field_of(key, value)
            if name in values:
                raise KeyFault(key, f"{quoted(key)} says {quoted(name)} a second time. Keep one of them.")
            if value is not None and value != "":
                values[name] = cls._convert(key, value)
        return values

    @classmethod
    def _field_of(cls, key: object, value: object) -> str:
        if key in cls.model_fields:
            return str(key)
        fields = {name: name for name in cls.model_fields} | dict(cls.other_keys)
        if name := next((name for other, name in fields.items() if squash(other) == squash(str(key))), None):
            return name
        hint = did_you_mean(str(key), fields) or f" The keys here are: {', '.join(cls.model_fields)}."
        raise KeyFault(key, f"{quoted(key)} is not a known key.{hint}")

    @classmethod
    def _convert(cls, key: str, value: Any) -> Any:
        return value
