"""The phrases that changes are told in. Their reader knows no SQL."""

from collections.abc import Iterable

from ropagate.privacy.model import Analysis, Form, Origin
from ropagate.privacy.policy.model import Transfer
from ropagate.text import counted, listing

FORMS = {
    Form.ASSUMED: "by a route that could not be traced",
    Form.RAW: "in the clear",
    Form.DERIVED: "as a derived value",
    Form.PSEUDONYMISED: "in pseudonymised form",
    Form.AGGREGATED: "as a statistic",
}

OBLIGATIONS = {
    "legal_basis": "legal basis",
    "purpose": "purpose",
    "retention_days": "retention",
    "transfer": "transfer",
    "article_9_condition": "Article 9 condition",
    "authorising_law": "authorising law",
    "balancing_test": "balancing test",
}


def data_named(analysis: Analysis, categories: Iterable[str]) -> str:
    return listing(analysis.categories[name].label for name in sorted(categories))


def column_named(analysis: Analysis, node: str, column: str) -> str:
    return f"{analysis.tables[node].name}.{column}"


def origin_named(analysis: Analysis, origin: Origin) -> str:
    return column_named(analysis, origin.node, origin.column)


def obligation_value(name: str, value: object) -> str:
    if isinstance(value, Transfer):
        return f"{value.country} ({(value.mechanism or 'no mechanism').replace('_', ' ')})"
    if isinstance(value, int):
        return counted(value, "day")
    return str(value).replace("_", " ") if name in ("legal_basis", "article_9_condition", "transfer") else f"“{value}”"
