"""The policy's `rules`, `keys` and `upstream`."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from ropagate.privacy.policy.countries import read_country
from ropagate.privacy.policy.legal_terms import Terms
from ropagate.privacy.policy.typed import Typed
from ropagate.privacy.policy.values import Many, Selector, Text
from ropagate.privacy.spelling import squash

GROUPS = ("article_9", "article_10", "identifier")
OUTSIDE_EEA = "outside_eea"

_FORMS = Terms(
    "a form",
    {"assumed": "", "raw": "clear", "derived": "", "pseudonymised": "pseudonymized hashed", "aggregated": "aggregate"},
)


def _place(value: object) -> str:
    return OUTSIDE_EEA if squash(str(value)) in ("outsideeea", "outsidetheeea", "outside") else read_country(value)


Form = Annotated[Literal["assumed", "raw", "derived", "pseudonymised", "aggregated"], BeforeValidator(_FORMS.read)]
Place = Annotated[str, BeforeValidator(_place)]


class Rule(Typed):
    """A use that nobody can approve. Every key that is given must hold for it to be broken."""

    other_keys = {"category": "categories", "form": "forms", "recipient": "recipients", "transfers": "transfer"}

    categories: Annotated[Many[Text], Field(min_length=1, description="Ids, or article_9, article_10 or identifier.")]
    recipients: Annotated[Many[Text], Field(description="'outside', 'any', or the names of recipients.")] = ()
    select: Many[Selector] = ("*",)
    exclude: Many[Selector] = ()
    forms: Many[Form] = ("assumed", "raw", "derived", "pseudonymised")
    transfer: Annotated[Many[Place], Field(description="'outside_eea', or countries.")] = ()
    reason: Text | None = None


class KeySettings(Typed):
    """Corrects which columns count as a person's key."""

    person: Annotated[Many[Text], Field(description="COLUMN or TABLE.COLUMN patterns that are such keys.")] = ()
    not_person: Annotated[Many[Text], Field(description="Patterns that are not, whatever their names suggest.")] = ()


class UpstreamSettings(Typed):
    """Other dbt projects whose tables this one reads."""

    projects: Annotated[Many[Text], Field(description="Take marks from these projects only.")] = ()
    exclude: Annotated[Many[Text], Field(description="Take no marks from these projects.")] = ()
    names: Annotated[
        dict[str, Text], Field(description="From a database, schema or table as named here to its name there.")
    ] = {}
    policy_from: Annotated[Text | None, Field(description="Take this project's controller and rules too.")] = None
