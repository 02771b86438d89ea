"""What `ropagate.yml` says."""

from typing import Literal

from pydantic import BaseModel, ConfigDict


class Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Transfer(Strict):
    country: str
    mechanism: str | None = None


class Obligations(Strict):
    """None is "not said"; a transfer of "none" says that the data stays in the EEA."""

    legal_basis: str | None = None
    purpose: str | None = None
    retention_days: int | None = None
    transfer: Transfer | Literal["none"] | None = None
    article_9_condition: str | None = None
    authorising_law: str | None = None
    balancing_test: str | None = None


class Party(Strict):
    name: str
    outside: bool = False


class Activity(Obligations):
    select: tuple[str, ...]
    exclude: tuple[str, ...] = ()
    data_subjects: tuple[str, ...] = ()
    recipients: tuple[Party, ...] = ()
    data_source: str | None = None
    security_measures: tuple[str, ...] = ()
    impact_assessment: str | None = None
    owner: str | None = None


class CategorySettings(Obligations):
    """Defaults for a built-in category, or a category of the project's own."""

    label: str | None = None
    identifier: bool | None = None
    article: Literal[9, 10] | None = None
    max_retention_days: int | None = None


class Contact(Strict):
    name: str
    email: str | None = None
    address: str | None = None
    phone: str | None = None


class Controller(Contact):
    representative: Contact | None = None
    dpo: Contact | None = None
    joint_controllers: tuple[Contact, ...] = ()


class Gate(Strict):
    mode: Literal["block", "warn"] = "block"
    # How long a decision file counts.
    decision_days: int = 365


class Policy(Strict):
    controller: Controller | None = None
    security_measures: tuple[str, ...] = ()
    activities: dict[str, Activity] = {}
    categories: dict[str, CategorySettings] = {}
    imports: tuple[str, ...] = ()
    gate: Gate = Gate()
