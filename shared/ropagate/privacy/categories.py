"""The categories of personal data: those built in, and the policy's own."""

from dataclasses import replace

from ropagate.privacy.category_names import UNSPECIFIED
from ropagate.privacy.model import Category
from ropagate.privacy.policy.model import Policy

BUILT_IN = (
    Category("name", "names", identifier=True),
    Category("email", "e-mail addresses", identifier=True),
    Category("phone", "phone numbers", identifier=True),
    Category("address", "postal addresses", identifier=True),
    Category("national_id", "official identity numbers", identifier=True),
    Category("person_id", "person identifiers", identifier=True),
    Category("online_id", "online identifiers", identifier=True),
    Category("device_id", "device identifiers", identifier=True),
    Category("ip_address", "IP addresses", identifier=True),
    Category("bank_account", "bank account numbers", identifier=True),
    Category("payment_card", "payment card numbers", identifier=True),
    Category("vehicle", "vehicle identifiers", identifier=True),
    Category("birth_date", "birth dates"),
    Category("location", "location data"),
    Category("financial", "financial data"),
    Category("demographic", "demographic data"),
    Category("employment", "employment and education data"),
    Category("image", "pictures and recordings"),
    Category("credentials", "credentials"),
    Category("behaviour", "behavioural data"),
    Category("free_text", "free text"),
    Category("consent", "consent records"),
    # It may be an identifier, so a total for each of its values is not taken for an aggregate.
    Category(UNSPECIFIED, "unspecified personal data", identifier=True),
    Category("ethnicity", "data on racial or ethnic origin", article=9),
    Category("political_opinion", "political opinions", article=9),
    Category("religion", "religious or philosophical beliefs", article=9),
    Category("trade_union", "trade union membership", article=9),
    Category("genetic", "genetic data", article=9),
    Category("biometric", "biometric data", identifier=True, article=9),
    Category("health", "health data", article=9),
    Category("sex_life", "data on sex life or orientation", article=9),
    Category("special_category", "unspecified special category data", article=9),
    Category("criminal", "data on offences and convictions", article=10),
)


def unknown_category(id: str) -> Category:
    """A category that a mark names and nothing defines. Like `unspecified`, it may be an identifier."""
    return Category(id, _label(id), identifier=True)


def categories_of(policy: Policy) -> dict[str, Category]:
    categories = {category.id: category for category in BUILT_IN}
    for name, settings in policy.categories.items():
        category = categories.get(name) or unknown_category(name)
        categories[name] = replace(
            category,
            label=settings.label or category.label,
            identifier=category.identifier if settings.identifier is None else settings.identifier,
            article=settings.article or category.article,
        )
    return categories


def _label(id: str) -> str:
    return f"{id.replace('_', ' ').removesuffix(' data')} data"
