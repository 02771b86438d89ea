"""What other tools' classes mean, where their names do not say: Cloud DLP's info types and Fideslang's categories."""

from collections.abc import Callable

from ropagate.privacy.category_names import UNSPECIFIED, category_by_ending
from ropagate.privacy.spelling import by_spelling, squash, words

NOT_PERSONAL = "none"

_INFO_TYPES = by_spelling(
    {
        "national_id": """belgium_national_id_card_number ireland_driving_license_number
            brazil_rg_number canada_bc_phn canada_ohip canada_quebec_hin
            chile_cdi_number colombia_cdc_number denmark_cpr_number france_cni france_nir germany_schufa_id
            india_aadhaar_individual india_gst_individual india_pan_individual indonesia_nik_number ireland_ppsn
            italy_fiscal_code japan_individual_number korea_arn korea_nhi_number korea_rrn mexico_curp_number
            new_zealand_ird_number new_zealand_nhi_number norway_ni_number paraguay_cic_number
            poland_pesel_number portugal_cdc_number scotland_community_health_index_number spain_nif_number
            uk_electoral_roll_number uk_national_health_service_number uruguay_cdi_number us_dea_number
            us_healthcare_npi venezuela_cdi_number object_type_person_passport object_type_person_photo_id_card""",
        "bank_account": "financial_id portugal_nib_number us_bank_routing_micr",
        "payment_card": "credit_card_data credit_card_expiration_date cvv_number",
        "address": "ireland_eircode",
        "location": "geographic_data us_state",
        "device_id": "technical_id",
        "credentials": """basic_auth_header encryption_key json_web_token oauth_client_secret security_data
            ssl_certificate storage_signed_policy_document storage_signed_url tink_keyset xsrf_token""",
        "employment": "document_type_hr_resume",
        "image": "object_type_person object_type_person_face object_type_person_signature",
        "financial": "document_type_finance_invoice",
        "health": "medical_id document_type_medical_record document_type_context_health",
        "political_opinion": "document_type_context_politics",
        "religion": "document_type_context_religion",
        "sex_life": """document_type_context_sexual image_type_context_sexually_explicit
            image_type_context_sexually_suggestive""",
        "criminal": "crime_status",
        "free_text": "document_type_legal_brief document_type_legal_court_order document_type_legal_pleading",
        NOT_PERSONAL: """url date time domain_name organization_name organization_identifier swift_code generic_id
            american_bankers_cusip_id finland_business_id japan_corporate_number korea_brn spain_cif_number
            us_employer_identification_number us_tollfree_phone_number vat_number object_type_barcode
            object_type_whiteboard""",
    }
)
# The rest of these families say what kind of file a value is, and nothing of a person.
_KINDS_OF_FILE = ("documenttype", "imagetype")

_FIDESLANG = by_spelling(
    {
        "online_id": "cookie cookie_id pseudonymous username social",
        "device_id": "device",
        "person_id": "unique_id",
        "national_id": "government_id",
        "credentials": "authorization",
        "health": "health_and_medical biometric_health",
        "ethnicity": "race_ethnicity",
        "criminal": "criminal_history",
        "employment": "job_title workplace organization",
        "free_text": "content",
        "image": "self_image",
        "behaviour": "behavior telemetry sensor user_sensor",
        "consent": "privacy_preferences",
        "vehicle": "vehicle_registration",
    }
)

Finder = Callable[[str], str | None]


def category_of_class(label: str, find: Finder) -> str | None:
    """`NOT_PERSONAL` for a class such as `URL`, and None for one that is not known."""
    key = squash(label)
    if known := _INFO_TYPES.get(key) or find(label):
        return known
    if key.startswith(_KINDS_OF_FILE):
        return NOT_PERSONAL
    return "credentials" if key.endswith("apikey") else category_by_ending(label)


def category_of_fideslang(key: str, find: Finder) -> str | None:
    """The last part that is known decides, so `user.contact.email` is `email`. All under `user` is personal."""
    root, *parts = key.strip().lower().split(".")
    if root != "user" or not all(map(words, parts)):
        return None
    if "address" in parts:
        return "address"
    found = (_FIDESLANG.get(squash(part)) or find(part) for part in reversed(parts))
    return next(filter(None, found), UNSPECIFIED)
