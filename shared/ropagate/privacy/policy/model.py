"""What `ropagate.yml` says. Docstrings and descriptions here are what editors show."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter, ValidationInfo, field_validator

from ropagate.privacy.category_names import SYNONYMS, find_category, mistyped_category
from ropagate.privacy.policy.countries import ADEQUATE, ADEQUATE_IF_CERTIFIED
from ropagate.privacy.policy.details import Details
from ropagate.privacy.policy.durations import is_criterion
from ropagate.privacy.policy.legal_terms import split_transfer
from ropagate.privacy.policy.parties import Controller, Party
from ropagate.privacy.policy.rule import GROUPS, KeySettings, Rule, UpstreamSettings
from ropagate.privacy.policy.typed import KeyFault, Typed
from ropagate.privacy.policy.typed import Strict as Strict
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


class Destination(Typed):
    """A country outside the EEA, and what allows the data to go there."""

    other_keys = {"safeguard": "mechanism", "to": "country"}

    country: Country
    mechanism: Mechanism | None = None


class Transfer(Destination):
    """Where the data goes. Of several countries, the first is given here and the others under `further`."""

    further: Annotated[Many[Destination] | None, Field(exclude_if=lambda further: not further)] = None

    @property
    def destinations(self) -> tuple[Destination, ...]:
        return (Destination.model_construct(country=self.country, mechanism=self.mechanism), *(self.further or ()))


def _one_transfer(given: Iterable[object]) -> Transfer | Literal["none"]:
    """Sorted, so that the order in which they were written changes no fingerprint."""
    values = [split_transfer(each) for each in given]
    if values and all(value == "none" for value in values):
        return "none"
    if not values or "none" in values:
        raise ValueError("Give either 'none', or each country with its mechanism.")
    places = {place for value in values for place in Transfer.model_validate(value).destinations}
    first, *further = sorted(places, key=lambda place: (place.country, place.mechanism or ""))
    return Transfer(country=first.country, mechanism=first.mechanism, further=tuple(further) or None)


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
    retention_days: Annotated[Days | None, Field(description="Days, '2 years', or a criterion.")] = None
    transfer: Annotated[Transfer | Literal["none"] | None, Field(description="'none', or where the data goes.")] = None
    article_9_condition: Annotated[Article9Condition | None, Field(description="Needed for Article 9 data.")] = None
    authorising_law: Annotated[Text | None, Field(description="Needed for Article 10 data.")] = None
    balancing_test: Annotated[Text | None, Field(description="Where the test of legitimate interests is kept.")] = None
    retention_criterion: Annotated[
        Text | None, Field(description="Such as '3 years after the account closes'. retention_days is then the limit.")
    ] = None
    longer_retention_reason: Annotated[
        Text | None, Field(description="Why the data is kept for longer than at its origin.")
    ] = None

    @classmethod
    def _field_of(cls, key: object, value: object) -> str:
        name = super()._field_of(key, value)
        return "retention_criterion" if name == "retention_days" and is_criterion(value) else name

    @field_validator(
        "transfer", mode="before", json_schema_input_type=list[Transfer | str] | Transfer | str | Literal[False] | None
    )
    @classmethod
    def _read_transfer(cls, value: Any) -> Any:
        # Validated here, so that a fault is reported once and not for each member of the union.
        return None if value is None else _one_transfer(value if isinstance(value, list | tuple) else [value])


class Activity(Details, Obligations):
    """A processing activity of the Article 30 record."""

    other_keys = {**Obligations.other_keys, **Details.other_keys, "dpia": "impact_assessment"}

    select: Annotated[Many[Selector], Field(description="dbt selectors. '*' is everything.")]
    exclude: Many[Selector] = ()
    data_subjects: Annotated[Many[Text], Field(description="Whose data it is.")] = ()
    recipients: Many[Party] = ()
    data_source: Annotated[Text | None, Field(description="Where the data was collected.")] = None
    security_measures: Many[Text] = ()
    impact_assessment: Annotated[Text | None, Field(description="Where the assessment is kept.")] = None
    owner: Text | None = None
    retention_from: Annotated[
        Many[Text], Field(description="COLUMN or TABLE.COLUMN: the date that retention runs from.")
    ] = ()
    formerly: Annotated[Many[Text], Field(description="Its earlier names, so that answers and reviews follow.")] = ()
    review_every: Annotated[Days | None, Field(description="By default, the policy's review_every.")] = None


class CategorySettings(Obligations):
    """Defaults for a built-in category, or a category of the project's own."""

    label: Annotated[Text | None, Field(description="As it reads inside a sentence.")] = None
    identifier: Annotated[bool | None, Field(description="Whether a value picks out one person.")] = None
    article: Article | None = None
    max_retention_days: Annotated[Days | None, Field(description="Longer retention cannot be approved.")] = None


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


class Policy(Typed):
    """ropagate.yml: processing activities, categories, marks and gate settings."""

    other_keys = {"organisation": "controller", "processor": "controller"}

    version: Annotated[int, Field(description="The format of this file.")] = 1
    controller: Controller | None = None
    security_measures: Many[Text] = ()
    review_every: Annotated[Days, Field(description="How often each activity is reviewed again.")] = 365
    activities: dict[str, Activity] = {}
    categories: dict[str, CategorySettings] = {}
    marks: MarkSettings = MarkSettings()
    imports: Annotated[Many[ExportPath], Field(description="Classifier exports, relative to this file.")] = ()
    adequacy: Adequacy = Adequacy()
    gate: Gate = Gate()
    rules: dict[str, Rule] = {}
    keys: KeySettings = KeySettings()
    upstream: UpstreamSettings = UpstreamSettings()

    def review_days(self, activity: str) -> int:
        own = self.activities[activity].review_every if activity in self.activities else None
        return own or self.review_every

    @field_validator("version")
    @classmethod
    def _known_version(cls, version: int) -> int:
        if version != 1:
            raise ValueError("This release reads version 1. Write 'version: 1', or upgrade ropagate.")
        return version

    @field_validator("activities")
    @classmethod
    def _one_heir(cls, activities: dict[str, Activity]) -> dict[str, Activity]:
        heirs = {name: name for name in activities}
        for name, activity in activities.items():
            for former in activity.formerly:
                if (heir := heirs.setdefault(former, name)) != name:
                    cause = "still has that name" if heir == former else "was formerly called that too"
                    raise KeyFault(name, f"It was formerly {quoted(former)}, but {quoted(heir)} {cause}. Keep one.")
        return activities

    @field_validator("imports")
    @classmethod
    def _distinct_names(cls, paths: tuple[str, ...]) -> tuple[str, ...]:
        paths = tuple(dict.fromkeys(paths))
        if len({base_name(path) for path in paths}) < len(paths):
            raise ValueError("Two imports have the same file name. Rename one, since they travel without folders.")
        return paths

    @field_validator("rules")
    @classmethod
    def _with_category_ids(cls, rules: dict[str, Rule], info: ValidationInfo) -> dict[str, Rule]:
        """A misspelt category would make a rule that forbids nothing."""
        if info.context != FROM_FILE:
            return rules
        own = [*GROUPS, *info.data.get("categories", ())]

        def category(rule: str, name: str) -> str:
            if found := next((each for each in own if squash(each) == squash(name)), None) or find_category(name):
                return found
            hint = did_you_mean(name, [*own, *SYNONYMS]) or " Define it under 'categories'."
            raise KeyFault(rule, f"{quoted(name)} is no category.{hint}")

        return {
            name: rule.model_copy(update={"categories": tuple(category(name, each) for each in rule.categories)})
            for name, rule in rules.items()
        }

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
