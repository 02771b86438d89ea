"""Values in the words of someone who reads no SQL. The tables of words are in `ropagate.labels`."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime

from iso3166 import countries

from ropagate import labels
from ropagate.lineage.model import UNLISTED
from ropagate.privacy.model import Category
from ropagate.privacy.obligations import Recipient
from ropagate.privacy.policy.countries import EEA
from ropagate.privacy.policy.model import Destination
from ropagate.privacy.policy.parties import Contact
from ropagate.review.flow_status import FlowStatus
from ropagate.text import counted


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
    return ", ".join(labels.FORMS[form] for form in forms)


def review_words(counts: Mapping[FlowStatus, int]) -> dict[FlowStatus, str]:
    """Worst first."""
    present = [FlowStatus(status) for status in labels.FLOW_STATUSES if status in counts]
    return {status: f"{counted(counts[status], 'flow')} {labels.FLOW_STATUSES[status]}" for status in present}


def storage_words(storage: str) -> str:
    return labels.TABLE_KINDS[storage]


def blind_spot_words(kind: str) -> str:
    return labels.BLIND_SPOTS[kind]


def basis_words(basis: str) -> str:
    return labels.LEGAL_BASES[basis]


def condition_words(condition: str) -> str:
    return labels.ARTICLE_9_CONDITIONS[condition]


def retention_words(days: int) -> str:
    period, exact = labels.period(days), counted(days, "day")
    return period if period == exact else f"{period} ({exact})"


def transfer_words(transfer: Destination, is_gap: bool) -> str:
    code = transfer.country
    country = _country_words(code)
    if code in EEA:
        return f"none: {country} is in the EEA"
    # Only a country with an adequacy decision can lack a mechanism without that being a gap.
    if mechanism := transfer.mechanism or (None if is_gap else "adequacy"):
        return f"to {country}, under {labels.MECHANISMS[mechanism]}"
    return f"to {country}, with no safeguard recorded"


def recipient_words(recipient: Recipient) -> str:
    if recipient.through and not recipient.outside:
        is_project = recipient.name == f"the project {recipient.through}"
        return recipient.name if is_project else f"{recipient.name} (through the project {recipient.through})"
    return f"{recipient.name} ({labels.RECIPIENT_KINDS['outside' if recipient.outside else recipient.kind]})"


def onward_transfer_words(recipients: Iterable[Recipient]) -> list[str]:
    """What other dbt projects send out of the EEA. Their own activities state the safeguards."""
    abroad = sorted({(each.through, code) for each in recipients for code in each.countries if code not in EEA})
    return [f"the project {project} sends it on to {_country_words(code)}" for project, code in abroad]


def _country_words(code: str) -> str:
    return f"{countries[code].name} ({code})" if code in countries else code


def contact_words(contact: Contact) -> str:
    return ", ".join(filter(None, (contact.name, contact.address, contact.email, contact.phone)))
