"""Codes in the words of someone who reads no SQL."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from iso3166 import countries

from ropagate.lineage.model import UNLISTED
from ropagate.privacy.model import Category
from ropagate.privacy.obligations import Recipient, StatedBy
from ropagate.privacy.policy.countries import EEA
from ropagate.privacy.policy.model import Contact, Transfer
from ropagate.review.flow_status import FlowStatus
from ropagate.text import counted

# The word for each form, and what it means.
FORMS = {
    "assumed": ("assumed", "Could not be traced, so it is taken to be there in the clear."),
    "raw": ("in the clear", "The value as it was collected."),
    "derived": ("derived", "Worked out from the value, or a part of it. Still personal data."),
    "pseudonymised": ("pseudonymised", "Hashed or encrypted. Still personal data, not anonymous."),
    "aggregated": ("aggregated", "Counted or summed over groups of people. Small groups can still identify someone."),
    "shaped": ("implied", "No column shows it, but the rows were picked, matched, grouped or ordered by it."),
}

REVIEWS = {
    FlowStatus.REJECTED: ("rejected", "A reviewer refused it, and it is in the project all the same."),
    FlowStatus.PENDING: ("undecided", "It is in the project, and waits for a reviewer's decision."),
    FlowStatus.NOT_REVIEWED: (
        "not reviewed",
        "It was there before reviews began, or needed none. Nobody approved it.",
    ),
    FlowStatus.APPROVED: ("approved", "A named reviewer approved it."),
}

SOURCES = {
    StatedBy.DECISION: "a reviewer",
    StatedBy.COLUMN: "the column",
    StatedBy.ACTIVITY: "the activity",
    StatedBy.ORIGIN: "the data's origin",
    StatedBy.CATEGORY: "the category's default",
}

_STORAGE = {
    "source": "source table",
    "seed": "file in the project (seed)",
    "snapshot": "history table (snapshot)",
    "stored_failures": "rows that failed a test",
    "incremental": "table that is added to (incremental)",
    "view": "view (stores nothing)",
    "ephemeral": "step in a query (stores nothing)",
}

_BLIND_SPOTS = {
    "unparsable_sql": "Its code could not be read.",
    "too_large": "Its code is too large to follow.",
    "unsupported_sql": "Part of its code cannot be followed.",
    "python_model": "It is written in Python, which is not followed.",
    "unknown_table": "It reads a table that the project does not describe.",
    "uncompiled": "Its code was not part of this build.",
    "hook": "It runs extra statements that may copy data elsewhere.",
}

_SAFEGUARDS = {
    "adequacy": "an adequacy decision",
    "data_privacy_framework": "the EU-US Data Privacy Framework",
    "code_of_conduct": "a code of conduct",
    "article_49": "an Article 49 derogation",
}

_ARTICLE_6 = ("consent", "contract", "legal_obligation", "vital_interests", "public_task", "legitimate_interests")
_ARTICLE_9 = (
    "explicit_consent",
    "employment_law",
    "vital_interests",
    "non_profit",
    "made_public",
    "legal_claims",
    "substantial_public_interest",
    "health_care",
    "public_health",
    "research",
)


def spaced(code: str) -> str:
    return code.replace("_", " ")


def some_of(names: Sequence[str], limit: int) -> str:
    if len(names) <= limit + 1:
        return ", ".join(names)
    return f"{', '.join(names[:limit])} and {len(names) - limit:,} more"


def day_words(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d}"


def moment_words(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def category_words(category: Category) -> str:
    return f"{category.label} (Article {category.article})" if category.article else category.label


def column_words(column: str | None) -> str:
    return "(whole table)" if column is None else "(unlisted columns)" if column == UNLISTED else column


def form_words(forms: Sequence[str]) -> str:
    return ", ".join(FORMS[form][0] for form in forms)


def review_words(counts: Mapping[FlowStatus, int]) -> dict[FlowStatus, str]:
    """Worst first."""
    return {status: f"{counted(counts[status], 'flow')} {REVIEWS[status][0]}" for status in REVIEWS if status in counts}


def storage_words(storage: str) -> str:
    return _STORAGE.get(storage) or spaced(storage)


def blind_spot_words(kind: str) -> str:
    return _BLIND_SPOTS.get(kind, "It could not be followed.")


def basis_words(basis: str) -> str:
    return _with_point(basis, _ARTICLE_6, "6(1)")


def condition_words(condition: str) -> str:
    return _with_point(condition, _ARTICLE_9, "9(2)")


def _with_point(code: str, points: Sequence[str], paragraph: str) -> str:
    if code not in points:
        return code
    return f"{spaced(code)}, Art. {paragraph}({'abcdefghij'[points.index(code)]})"


def retention_words(days: int) -> str:
    years, rest = divmod(days, 365)
    return f"{counted(years, 'year')} ({days:,} days)" if years and not rest else counted(days, "day")


def transfer_words(transfer: Transfer | str, is_gap: bool) -> str:
    if not isinstance(transfer, Transfer):
        return "none"
    code = transfer.country
    country = f"{countries[code].name} ({code})" if code in countries else code
    if code in EEA:
        return f"none: {country} is in the EEA"
    # Only a country with an adequacy decision can lack a mechanism without that being a gap.
    if mechanism := transfer.mechanism or (None if is_gap else "adequacy"):
        return f"to {country}, under {_SAFEGUARDS.get(mechanism) or spaced(mechanism)}"
    return f"to {country}, with no safeguard recorded"


def recipient_words(recipient: Recipient) -> str:
    kinds = {"exposure": "report or application", "grantee": "warehouse role", "party": "inside the organisation"}
    return f"{recipient.name} ({'outside the organisation' if recipient.outside else kinds[recipient.kind]})"


def contact_words(contact: Contact) -> str:
    return ", ".join(filter(None, (contact.name, contact.address, contact.email, contact.phone)))
