"""What `ropagate.yml` says. Docstrings and descriptions here are what editors show."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationInfo, field_validator, model_validator

from ropagate.privacy.category_names import SYNONYMS, find_category, mistyped_category
from ropagate.privacy.policy.countries import ADEQUATE, ADEQUATE_IF_CERTIFIED
from ropagate.privacy.policy.legal_terms import split_transfer
from ropagate.privacy.policy.values import (
    Article,
    Article9Condition,
    Country,
    Days,
    ExportPath,
    LegalBasis,
    Many,
    Mechanism,
    Mode,
    Selector,
    Text,
    base_name,
)
from ropagate.privacy.spelling import did_you_mean, quoted, slug, squash

FROM_FILE = {"from_file": True}


class Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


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
            name = key if key in cls.model_fields else cls._field_for(key)
            if name in values:
                raise KeyFault(key, f"{quoted(key)} says {quoted(name)} a second time. Keep one of them.")
            if value is not None and value != "":
                values[name] = cls._convert(key, value)
        return values

    @classmethod
    def _field_for(cls, key: object) -> str:
        fields = {name: name for name in cls.model_fields} | dict(cls.other_keys)
        if name := next((name for other, name in fields.items() if squash(other) == squash(str(key))), None):
            return name
        hint = did_you_mean(str(key), fields) or f" The keys here are: {', '.join(cls.model_fields)}."
        raise KeyFault(key, f"{quoted(key)} is not a known key.{hint}")

    @classmethod
    def _convert(cls, key: str, value: Any) -> Any:
        return value


class Transfer(Typed):
    """A country outside the EEA, and what allows the data to go there."""

    other_keys = {"safeguard": "mechanism", "to": "country"}

    country: Country
    mechanism: Mechanism | None = None


class Obligations(Typed):
    """None is "not said"; a transfer of "none" says that the data stays in the EEA."""

    other_keys = {
        "lawful_basis": "legal_basis",
        "retention": "retention_days",
        "retention_period": "retention_days",
        "transfers": "transfer",
    }

    legal_basis: Annotated[LegalBasis | None, Field(description="The basis under Article 6.")] = None
    purpose: Annotated[Text | None, Field(description="Why the data is processed.")] = None
    retention_days: Annotated[Days | None, Field(description="Days, or a period such as '2 years'.")] = None
    transfer: Annotated[Transfer | Literal["none"] | None, Field(description="'none', or where the data goes.")] = None
    article_9_condition: Annotated[Article9Condition | None, Field(description="Needed for Article 9 data.")] = None
    authorising_law: Annotated[Text | None, Field(description="Needed for Article 10 data.")] = None
    balancing_test: Annotated[Text | None, Field(description="Where the test of legitimate interests is kept.")] = None

    @field_validator("transfer", mode="before", json_schema_input_type=Transfer | str | Literal[False] | None)
    @classmethod
    def _read_transfer(cls, value: Any) -> Any:
        if isinstance(value, list | tuple):
            if len(value) != 1:
                raise ValueError("Give one transfer, or 'none'. For several countries, write an activity for each.")
            [value] = value
        value = split_transfer(value)
        # Validated here, so that a fault is reported once and not for each member of the union.
        return value if value is None or value == "none" else Transfer.model_validate(value)


class Party(Typed):
    """A recipient. `outside` says that it is not part of the organisation."""

    other_keys = {"external": "outside"}
    shorthand = "name"

    name: Text
    outside: bool = False


class Activity(Obligations):
    """A processing activity of the Article 30 record."""

    select: Annotated[Many[Selector], Field(description="dbt selectors. '*' is everything.")]
    exclude: Many[Selector] = ()
    data_subjects: Annotated[Many[Text], Field(description="Whose data it is.")] = ()
    recipients: Many[Party] = ()
    data_source: Annotated[Text | None, Field(description="Where the data was collected.")] = None
    security_measures: Many[Text] = ()
    impact_assessment: Annotated[Text | None, Field(description="Where the assessment is kept.")] = None
    owner: Text | None = None


class CategorySettings(Obligations):
    """Defaults for a built-in category, or a category of the project's own."""

    label: Annotated[Text | None, Field(description="As it reads inside a sentence.")] = None
    identifier: Annotated[bool | None, Field(description="Whether a value picks out one person.")] = None
    article: Article | None = None
    max_retention_days: Annotated[Days | None, Field(description="Longer retention is an open item.")] = None


class Contact(Typed):
    shorthand = "name"

    name: Text
    email: Text | None = None
    address: Text | None = None
    phone: Text | None = None


class Controller(Contact):
    """Who answers for the processing."""

    other_keys = {"data_protection_officer": "dpo"}

    representative: Contact | None = None
    dpo: Contact | None = None
    joint_controllers: Many[Contact] = ()


class Gate(Typed):
    """A build is judged by its base's settings."""

    other_keys = {"warn_only": "mode"}
    shorthand = "mode"

    mode: Annotated[Mode, Field(description="With 'warn', changes are reported and block nothing.")] = "block"
    decision_days: Annotated[Days, Field(description="How long a decision file counts.")] = 365

    @classmethod
    def _convert(cls, key: str, value: Any) -> Any:
        if squash(key) != "warnonly":
            return value
        try:
            return "warn" if TypeAdapter(bool).validate_python(value) else "block"
        except ValueError:
            raise KeyFault(key, "This must be true or false.") from None


class MarkSettings(Typed):
    """Marks that the policy makes, and the project's own ways of writing them."""

    category_keys: Annotated[Many[Text], Field(description="Meta keys whose value is a category.")] = ()
    flag_keys: Annotated[Many[Text], Field(description="Meta keys whose value is true or false.")] = ()
    spellings: Annotated[
        dict[str, Many[Text]], Field(description="A value, tag, policy tag or KEY=VALUE, and its categories or 'none'.")
    ] = {}
    columns: Annotated[dict[str, Many[Text]], Field(description="COLUMN or TABLE.COLUMN, and its categories.")] = {}
    not_personal: Annotated[Many[Text], Field(description="Columns that no pattern, import or guess applies to.")] = ()


class Adequacy(Typed):
    """Changes to the built-in list of countries with an adequacy decision."""

    add: Many[Country] = ()
    remove: Many[Country] = ()

    @property
    def countries(self) -> frozenset[str]:
        return (ADEQUATE | {*self.add}) - {*self.remove}

    @property
    def countries_if_certified(self) -> frozenset[str]:
        return ADEQUATE_IF_CERTIFIED - {*self.remove}


class Rule(Typed):
    """A use that nobody can approve. Every key that is given must hold for it to be broken."""

    other_keys = {"category": "categories", "form": "forms", "recipient": "recipients"}

    categories: Annotated[Many[Text], Field(description="Ids, or article_9, article_10 or identifier.")] = ()
    recipients: Annotated[Many[Text], Field(description="'outside', 'any', or the names of recipients.")] = ()
    select: Many[Selector] = ()
    exclude: Many[Selector] = ()
    forms: Annotated[Many[Text], Field(description="By default, all but 'aggregated'.")] = ()
    transfer: Annotated[Many[Text], Field(description="'outside_eea', or countries.")] = ()
    reason: Text | None = None


class KeySettings(Typed):
    """Corrects which columns count as a person's key."""

    person: Annotated[Many[Text], Field(description="COLUMN or TABLE.COLUMN patterns that are such keys.")] = ()
    not_person: Annotated[Many[Text], Field(description="Patterns that are not, whatever their names suggest.")] = ()


class Policy(Typed):
    """ropagate.yml: processing activities, categories, marks and gate settings."""

    version: Annotated[int, Field(description="The format of this file.")] = 1
    controller: Controller | None = None
    security_measures: Many[Text] = ()
    activities: dict[str, Activity] = {}
    categories: dict[str, CategorySettings] = {}
    marks: MarkSettings = MarkSettings()
    imports: Annotated[Many[ExportPath], Field(description="Classifier exports, relative to this file.")] = ()
    adequacy: Adequacy = Adequacy()
    gate: Gate = Gate()
    rules: dict[str, Rule] = {}
    keys: KeySettings = KeySettings()

    @field_validator("version")
    @classmethod
    def _known_version(cls, version: int) -> int:
        if version != 1:
            raise ValueError("This release reads version 1. Write 'version: 1', or upgrade ropagate.")
        return version

    @field_validator("imports")
    @classmethod
    def _distinct_names(cls, paths: tuple[str, ...]) -> tuple[str, ...]:
        paths = tuple(dict.fromkeys(paths))
        if len({base_name(path) for path in paths}) < len(paths):
            raise ValueError("Two imports have the same file name. Rename one, since they travel without folders.")
        return paths

    @field_validator("categories")
    @classmethod
    def _by_id(cls, categories: dict[str, CategorySettings], info: ValidationInfo) -> dict[str, CategorySettings]:
        # A stored policy keeps its ids, whatever synonyms a later release knows.
        if info.context != FROM_FILE:
            return categories
        by_id: dict[str, CategorySettings] = {}
        for name, settings in categories.items():
            if (category := _category_id(name, settings)) in by_id:
                raise KeyFault(name, f"{quoted(name)} is the category {quoted(category)} again. Keep one of them.")
            by_id[category] = settings
        return by_id


def _category_id(name: str, settings: CategorySettings) -> str:
    """A synonym stands for its built-in category, unless it is defined as a category of its own."""
    if not slug(name):
        raise KeyFault(name, "A category's name needs a letter or a digit.")
    if settings.label or settings.article or settings.identifier:
        return next((known for known in SYNONYMS if squash(known) == squash(name)), slug(name))
    if not find_category(name) and (meant := mistyped_category(name)):
        raise KeyFault(
            name,
            f"{quoted(name)} is not built in. Did you mean '{meant}'? If it is your own category, give it a label.",
        )
    return find_category(name) or slug(name)
