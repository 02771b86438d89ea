"""The built-in categories' ids, and their other names in projects and in warehouses' classifiers."""

from collections.abc import Mapping

from ropagate.privacy.spelling import by_spelling, closest, squash, words

UNSPECIFIED = "unspecified"
CONSENT = "consent"

SYNONYMS = {
    "name": "names full_name first_name last_name middle_name given_name family_name maiden_name surname forename "
    "person_name male_name female_name real_name legal_name",
    "email": "emails mail email_address email_addresses mail_address email_addr",
    "phone": "phones phone_number phone_numbers phone_no telephone telephone_number tel mobile mobile_number "
    "cell_phone msisdn fax fax_number",
    "address": "addresses street street_address postal_address home_address mailing_address physical_address "
    "billing_address shipping_address",
    "birth_date": "date_of_birth dob birthday year_of_birth birth_year",
    "national_id": "national_identifier national_id_number government_id id_number id_card identity_card_number ssn "
    "social_security social_security_number social_insurance_number national_insurance_number nino passport "
    "passport_number drivers_license drivers_license_number driver_license driving_licence driving_licence_number "
    "tax_id tax_identifier tax_number tax_file_number taxpayer_reference taxpayer_identification_number itin "
    "tax_identification_number nhs nhs_number medicare_number cpf cpf_number aadhaar dni_number nie_number bsn_number",
    "person_id": "id user_id customer_id employee_id subject_id pseudonym",
    "online_id": "online_identifier username handle cookie cookie_id http_cookie session_id social_media",
    "device_id": "device device_identifier imei imei_hardware_id imsi_id iccid_number mac_address mac_address_local "
    "advertising_id idfa user_agent",
    "ip_address": "ip ip_addr ip_addresses ipv4 ipv6",
    "location": "geolocation geo gps coordinates location_coordinates latitude longitude lat_long city country "
    "postal_code postcode zip zip_code state_or_province county administrative_area_1 administrative_area_2",
    "bank_account": "bank_account_number bank_number bank_details iban iban_code financial_account_number",
    "payment_card": "credit_card credit_card_number credit_card_track_number debit_card card_number",
    "financial": "finance salary income compensation credit_score payment",
    "demographic": "demographics age gender sex marital_status nationality country_demographic immigration_status",
    "employment": "occupation job_title employer employment_status education",
    "image": "photo photograph picture avatar video voice_recording",
    "vehicle": "vin vehicle_identification_number license_plate licence_plate number_plate",
    "credentials": "credential password password_hash auth_token",
    "behaviour": "behavior behavioural behavioral usage browsing_history purchase_history",
    "free_text": "text free_form free_form_text notes comments unstructured",
    "consent": "consents consent_flag consent_status marketing_consent opt_in opt_out",
    UNSPECIFIED: "pii personal personal_data personal_information personally_identifiable_information gdpr other "
    "unknown sensitive identifier direct_identifier quasi_identifier indirect_identifier direct indirect "
    "hashed masked high medium low",
    "ethnicity": "race racial ethnic ethnic_group ethnic_origin racial_origin racial_or_ethnic_origin",
    "political_opinion": "political politics political_opinions political_affiliation political_term",
    "religion": "religious religious_belief religious_beliefs religious_term belief religion_or_belief",
    "trade_union": "trade_union_membership union_membership",
    "genetic": "genetics dna",
    "biometric": "biometrics fingerprint",
    "health": "medical phi diagnosis medication medicine_name medical_condition health_condition medical_term "
    "medical_record medical_record_number medical_procedure medical_history laboratory_test_name disability "
    "blood_type icd9_code icd10_code icd_9_code icd_10_code fda_code health_care",
    "sex_life": "sexual_orientation sexuality",
    "special_category": "special special_categories article_9 art_9",
    "criminal": "criminal_record criminal_records criminal_conviction criminal_convictions criminal_offence "
    "criminal_background conviction convictions article_10 art_10",
}
BUILT_IN_SPELLINGS = by_spelling(SYNONYMS)

_FILLER = frozenset({"pii", "class", "personal", "data", "info", "information", "details"})
# Too vague to say what a longer name means: `order_id`, `data_usage`.
_NO_ENDING = frozenset({"id", "text", "special", "device", "usage"})


def find_category(text: str, spellings: Mapping[str, str] = BUILT_IN_SPELLINGS) -> str | None:
    """The category that the text names: `E-Mail`, `pii.email`, `health data`."""
    return spellings.get(squash(text)) or spellings.get("".join(word for word in words(text) if word not in _FILLER))


def category_by_ending(text: str, spellings: Mapping[str, str] = BUILT_IN_SPELLINGS) -> str | None:
    """`work_email`, `GERMANY_PASSPORT`."""
    parts = words(text)[-8:]
    endings = ("".join(parts[start:]) for start in range(1, len(parts)))
    found = (spellings.get(ending) for ending in endings if ending not in _NO_ENDING)
    return next((category for category in found if category and category != UNSPECIFIED), None)


def mistyped_category(text: str, spellings: Mapping[str, str] = BUILT_IN_SPELLINGS) -> str | None:
    """The first letter has to be right, or `wealth` would be `health`. Short words allow no wrong letter."""
    key = squash(text)
    choices = (
        other
        for other in spellings
        if other[:1] == key[:1] and len(other) > 3 and (len(key) != len(other) or len(key) > 4 or {*key} == {*other})
    )
    near = closest(key, choices, most_slips=2 if len(key) >= 9 else 1)
    return spellings[near] if near else None
