"""Guesses from a column's name that it holds personal data. The gate blocks on a guess, so doubt means no."""

import re
from functools import lru_cache

from ropagate.privacy.spelling import squash, words


def _endings(names: dict[str, str]) -> dict[str, str]:
    return {squash(name): category for category, listed in names.items() for name in listed.split()}


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Personal, whatever table they are in.
_ALWAYS = _endings(
    {
        "name": "first_name last_name middle_name given_name family_name maiden_name surname forename fname lname",
        "birth_date": "birth_date date_of_birth dob birthday birth_year year_of_birth birth_dt",
        "national_id": "ssn social_security_number social_security_no national_id national_id_number nino "
        "national_insurance_number passport passport_number passport_no passport_num passport_id drivers_license "
        "drivers_license_number driver_license driver_license_number driving_licence driving_licence_number "
        "nhs_number personal_id_number id_card_number",
        "device_id": "imei idfa advertising_id",
        "bank_account": "iban bank_account_number",
        "payment_card": "card_number credit_card credit_card_number cc_number",
        "vehicle": "license_plate licence_plate number_plate",
        "financial": "salary credit_score",
        "demographic": "marital_status nationality place_of_birth birth_place",
        "ethnicity": "ethnicity ethnic_group ethnic_origin",
        "political_opinion": "political_opinion political_affiliation political_party",
        "religion": "religion religious_belief religious_affiliation",
        "trade_union": "trade_union trade_union_membership union_membership",
        "health": "diagnosis diagnoses diagnosis_code medical_condition health_condition medical_history "
        "medical_record_number blood_type blood_group allergies disability",
        "sex_life": "sexual_orientation",
        "criminal": "criminal_record criminal_history criminal_convictions",
    }
)
# Personal, unless they are a company's or a thing's.
_USUALLY = _endings(
    {
        "name": "full_name",
        "email": "email email_address email_addresses email_addr mail_address to_address from_address",
        "phone": "phone phone_number phone_numbers phone_no phone_num phone_nr telephone telephone_number msisdn "
        "mobile_number mobile_no cellphone cellphone_number cell_number contact_number fax fax_number",
        "address": "address addr address_line street street_address street_name house_number",
        "ip_address": "ip ip_address ip_addr ipv4 ipv6 ipv4_address ipv6_address remote_addr remote_address",
        "device_id": "mac_address",
        "online_id": "username",
        "credentials": "password password_hash",
        "demographic": "gender",
    }
)
# Personal only where the name or the table says that they are a person's.
_OF_PEOPLE = _endings(
    {
        "name": "name display_name legal_name preferred_name nickname",
        "email": "mail emails",
        "phone": "mobile phones",
        "national_id": "tax_id tax_number",
        "location": "postcode postal_code zip zip_code latitude longitude",
        "demographic": "sex",
        "ethnicity": "race",
    }
)

_PEOPLE = _set(
    "person people customer user contact employee staff patient member subscriber applicant candidate student guest "
    "passenger driver recipient sender buyer cardholder holder author assignee requester submitter manager owner "
    "lead spouse guardian beneficiary donor cc bcc"
)
_THINGS = _set(
    "company companies organization organisation org business shop store warehouse office vendor supplier merchant "
    "brand support server host gateway proxy contract token wallet web site product location facility pharmacy"
)
# A word before the ending that makes the column a flag or a figure.
_NOT_A_VALUE = _set(
    "is has have had was can should allow allows accepts accept wants send show use uses no num number count total "
    "sum avg average median min max pct percent days unique distinct verified valid invalid enable enabled require "
    "requires required opt opted optout unsubscribed subscribed via by per of with without"
)
_ACTS = _set("created updated modified deleted requested approved submitted assigned owned reviewed")
# Words after the ending that leave it the same data.
_TRAILING = _set(
    "raw clean cleaned normalized normalised formatted lower lowercase hash hashed sha md5 sha256 masked encrypted "
    "value str c primary secondary home work old new e164"
)
_TABLE_SUFFIXES = _set("tmp base data history raw snapshot dim details profile profiles")
_FLAG_TYPE = re.compile(r"bool|bit$", re.IGNORECASE)
_NOT_TEXT_TYPE = re.compile(r"\w*int\d*\b|integer|num|dec|float|double|real|date|time", re.IGNORECASE)


def guess_category(column: str, table: str = "", data_type: str = "") -> str | None:
    category = _guess(column, _subject(table))
    if category is None or _FLAG_TYPE.match(data_type):
        return None
    # `last_email` may be a date, and `user_emails` a count.
    if category == "email" and _NOT_TEXT_TYPE.match(data_type) and squash(column) not in _USUALLY:
        return None
    return category


@lru_cache(maxsize=8192)
def _subject(table: str) -> str:
    """Whether the table's rows are people or things, by the last telling word of its name."""
    parts = [word for word in words(table.rpartition(".")[2]) if word not in _TABLE_SUFFIXES]
    last = {parts[-1], parts[-1].removesuffix("s")} if parts else set()
    return "people" if last & _PEOPLE else "things" if last & _THINGS else ""


@lru_cache(maxsize=65536)
def _guess(column: str, subject: str) -> str | None:
    parts = _telling_words(column)
    for start in range(max(0, len(parts) - 4), len(parts)):
        before, ending = parts[:start], "".join(parts[start:])
        if ending in _ALWAYS or ending in _USUALLY or ending in _OF_PEOPLE:
            return None if _NOT_A_VALUE.intersection(before) else _if_persons(ending, before, subject)
    return None


def _if_persons(ending: str, before: list[str], subject: str) -> str | None:
    if ending in _OF_PEOPLE:
        is_persons = before[-1] in _PEOPLE if before else subject == "people"
        return _OF_PEOPLE[ending] if is_persons else None
    # The nearest word decides: `company_contact_email` is a person's, and `customer_company_phone` is not.
    whose = next((word for word in reversed(before) if word in _PEOPLE or word in _THINGS), None)
    is_things = whose in _THINGS if whose else subject == "things"
    return _ALWAYS.get(ending) or (None if is_things else _USUALLY[ending])


def _telling_words(column: str) -> list[str]:
    parts = [word if word in _TRAILING or word[:3] == "ipv" else word.rstrip("0123456789") for word in words(column)]
    while parts and (not parts[-1] or parts[-1] in _TRAILING):
        parts.pop()
    return ["user", *parts[2:]] if len(parts) > 2 and parts[0] in _ACTS and parts[1] == "by" else parts
