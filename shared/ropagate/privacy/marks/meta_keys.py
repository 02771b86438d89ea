"""The meta keys that say something about personal data."""

from enum import Enum, auto
from functools import lru_cache

from ropagate.privacy.spelling import closest, slips, squash


class Role(Enum):
    CATEGORY = auto()
    FLAG = auto()
    # True means health data; false says nothing about other personal data.
    HEALTH_FLAG = auto()
    # A level such as `confidential`, of which only some mean personal.
    LEVEL = auto()
    MASKING = auto()
    # Holds more keys, or tags.
    GROUP = auto()
    COLUMN_LIST = auto()
    # Ends the flows into a column, and needs a reason.
    CLAIM = auto()
    OBLIGATION = auto()


_TOPICS = ("gdpr", "pii", "personal_data")
_KINDS = ("category", "categories", "type", "types", "class", "classification", "data_category", "data_type")

_KEYS = {
    Role.CATEGORY: " ".join(f"{topic}_{kind}" for topic in _TOPICS for kind in _KINDS)
    + " privacy_category semantic_category",
    Role.FLAG: "pii is_pii has_pii contains_pii pii_flag pii_data pii_level sensitive is_sensitive gdpr is_gdpr "
    "contains_sensitive_data gdpr_relevant is_gdpr_relevant gdpr_sensitive personal is_personal personal_data "
    "is_personal_data has_personal_data contains_personal_data",
    Role.HEALTH_FLAG: "phi is_phi has_phi contains_phi",
    Role.LEVEL: "sensitivity data_sensitivity sensitivity_level classification data_classification data_class "
    "data_category data_categories privacy_level privacy_class privacy_classification",
    Role.MASKING: "masking_policy column_mask",
    Role.GROUP: "privacy ropagate governance data_governance compliance database_tags databricks_tags snowflake_tags "
    "openmetadata fides datahub tags terms",
    Role.COLUMN_LIST: "pii_columns pii_fields personal_data_columns",
    Role.CLAIM: "gdpr_anonymised gdpr_anonymized gdpr_not_personal",
}

_OBLIGATION_KEYS = {
    "legal_basis": "lawful_basis legal_ground legal_grounds",
    "purpose": "purposes processing_purpose purpose_of_processing",
    "retention_days": "retention retention_period retention_period_days retention_in_days",
    "retention_months": "retention_period_months",
    "retention_years": "retention_period_years",
    "retention_criterion": "retention_criteria",
    "longer_retention_reason": "",
    "transfer": "transfers cross_border_transfer cross_border international_transfer third_country_transfer",
    "transfer_country": "transfer_to transfer_destination third_country",
    "transfer_mechanism": "transfer_safeguard",
    "article_9_condition": "art_9_condition special_category_condition",
    "authorising_law": "authorizing_law",
    "balancing_test": "legitimate_interests_assessment legitimate_interest_assessment",
}

# Each key's role, and the name that it stands for.
KNOWN_KEYS = {squash(key): (role, key) for role, keys in _KEYS.items() for key in keys.split()} | {
    squash(prefix + key): (Role.OBLIGATION, name)
    for name, others in _OBLIGATION_KEYS.items()
    for key in (name, *others.split())
    for prefix in ("", "gdpr_", "pii_", "data_")
}

# Only distinctive keys are recognised through a slip: `persona` is not `personal`.
_DISTINCTIVE = (
    *("gdpr_category", "gdpr_categories", "gdpr_relevant", "gdpr_anonymised", "gdpr_anonymized", "gdpr_purpose"),
    *("pii_category", "pii_type", "contains_pii", "personal_data", "sensitive", "gdpr_not_personal"),
    *("legal_basis", "lawful_basis", "retention_days", "purpose", "transfer"),
)


@lru_cache(maxsize=4096)
def mistyped_key(key: str) -> str | None:
    typed = squash(key)
    for meant in sorted(filter(lambda each: closest(typed, [each], 2), _DISTINCTIVE), key=lambda m: slips(typed, m)):
        count = slips(typed, squash(meant))
        if "gdpr" in meant:
            is_slip = min(slips(typed[:length], "gdpr") for length in (3, 4, 5)) <= 1
        elif "pii" in meant:
            # One letter tells `pii` from `pci`, `kpi` and `api`, so only a dropped or swapped one is a slip.
            is_slip = count == 1 and (
                "pii" in typed or len(typed) < len(squash(meant)) or sorted(typed) == sorted(squash(meant))
            )
        else:
            is_slip = count == 1
        if is_slip:
            return meant
    return None
