"""The organisations and people that a policy names."""

from typing import Annotated

from pydantic import Field, ValidationInfo, field_validator

from ropagate.privacy.policy.typed import Typed
from ropagate.privacy.policy.values import Many, Text


class Party(Typed):
    """A recipient. `outside` says that it is not part of the organisation, as a processor never is."""

    other_keys = {"external": "outside"}
    shorthand = "name"

    name: Text
    processor: Annotated[bool, Field(description="Whether it acts only on your instructions (Article 28).")] = False
    outside: Annotated[bool, Field(validate_default=True)] = False
    contract: Annotated[Text | None, Field(description="Where the contract with it is kept.")] = None

    @field_validator("outside")
    @classmethod
    def _processor_is_outside(cls, outside: bool, info: ValidationInfo) -> bool:
        return outside or bool(info.data.get("processor"))


class Contact(Typed):
    shorthand = "name"

    name: Text
    email: Text | None = None
    address: Text | None = None
    phone: Text | None = None

    @property
    def can_be_reached(self) -> bool:
        return bool(self.email or self.address or self.phone)


class Controller(Contact):
    """Who answers for the processing."""

    other_keys = {"data_protection_officer": "dpo"}

    representative: Contact | None = None
    dpo: Contact | None = None
    joint_controllers: Many[Contact] = ()
