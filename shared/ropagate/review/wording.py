"""The phrases that changes are told in. Their reader knows no SQL."""

from collections.abc import Iterable

from ropagate import labels
from ropagate.privacy.model import Analysis, Origin
from ropagate.privacy.policy.model import Transfer
from ropagate.text import listing

FORMS = labels.FORM_PHRASES
OBLIGATIONS = labels.OBLIGATIONS


def data_named(analysis: Analysis, categories: Iterable[str]) -> str:
    return listing(analysis.categories[name].label for name in sorted(categories))


def column_named(analysis: Analysis, node: str, column: str) -> str:
    return analysis.tables[node].name + (f".{column}" if column else "")


def origin_named(analysis: Analysis, origin: Origin) -> str:
    return column_named(analysis, origin.node, origin.column)


def obligation_value(name: str, value: object) -> str:
    if isinstance(value, Transfer):
        places = value.destinations
        said = (f"{each.country} ({(each.mechanism or 'no mechanism').replace('_', ' ')})" for each in places)
        return listing(said, len(places))
    if isinstance(value, int):
        return labels.period(value)
    return str(value).replace("_", " ") if name in ("legal_basis", "article_9_condition", "transfer") else f"“{value}”"
