"""Guesses from a column's name that it holds personal data. The gate blocks on a guess, so doubt means no."""

import re
from functools import lru_cache

from ropagate.privacy.spelling import by_spelling, words

# What a name has to end in.
_ENDINGS = by_spelling(
    {
        "email": "emails email_address email_addresses email_addr mail_address",
        "phone": "phones phone_number phone_numbers phone_no phone_num phone_nr telephone telephone_number "
        "mobile_number mobile_no mobile_phone cell_phone cell_number contact_number fax fax_number msisdn",
        "name": "first_name last_name middle_name given_name family_name maiden_name surname forename fname lname",
        "address": "street street_address street_name address_line addr home_address house_number",
        "birth_date": "date_of_birth dob birthday birth_year year_of_birth birth_dt",
        "national_id": "ssn social_security_number social_security_no national_id_number national_insurance_number "
        "nino passport passport_number passport_no passport_id drivers_license drivers_license_number driver_license "
        "driver_license_number driving_licence driving_licence_number nhs_number personal_id_number id_card_number",
        "ip_address": "ip ip_addr ipv4 ipv6 ipv4_address ipv6_address remote_addr remote_address",
        "device_id": "imei idfa advertising_id mac_address",
        "bank_account": "iban bank_account_number",
        "payment_card": "card_number credit_card_number cc_number",
        "vehicle": "license_plate licence_plate number_plate",
        "credentials": "password password_hash",
        "financial": "salary credit_score",
        "demographic": "gender marital_status nationality place_of_birth birth_place",
        "ethnicity": "ethnic_group ethnic_origin",
        "political_opinion": "political_affiliation political_party",
        "religion": "religious_belief religious_affiliation",
        "trade_union": "union_membership trade_union_membership",
        "biometric": "biometrics",
        "health": "diagnosis diagnoses diagnosis_code medical_condition health_condition medical_history "
        "medical_record_number blood_type blood_group allergies disability",
        "sex_life": "sexual_orientation",
        "criminal": "criminal_record criminal_history criminal_convictions",
    }
)
# These ids are ordinary words in other senses.
for _vague in ("name", "deviceid", "bankaccount", "paymentcard", "vehicle", "credentials", "financial", "demographic"):
    del _ENDINGS[_vague]
for _vague in ("health", "criminal"):
    del _ENDINGS[_vague]


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_PEOPLE = _set(
    "person people customer user contact employee staff patient member subscriber applicant candidate student guest "
    "passenger driver recipient sender buyer cardholder holder author assignee requester submitter manager agent "
    "lead spouse guardian beneficiary donor"
)
# A word before the ending that makes the column a flag, a figure, or something that is not a person's.
_NOT_A_VALUE = _set(
    "is has have had was can should allow allows accepts accept wants send show use uses no num number count total "
    "sum avg average median min max pct percent days unique distinct verified valid invalid enable enabled require "
    "requires required opt opted optout unsubscribed subscribed via by per of with without"
)
_NOT_A_PERSON = _set(
    "company organization organisation org business shop store warehouse office vendor supplier merchant brand "
    "support server host gateway proxy contract token wallet web url site product location facility pharmacy"
)
_THINGS = _set(
    "company companies organization organisation shop store warehouse office location product server facility brand"
)
# Words after the ending that leave it the same data.
_TRAILING = _set(
    "raw clean cleaned normalized normalised formatted lower lowercase hash hashed sha md5 sha256 masked encrypted "
    "value text txt str c primary secondary home work old new e164"
)
_NEVER_TYPES = re.compile(r"bool|^bit$", re.IGNORECASE)
_NOT_TEXT_TYPES = re.compile(r"^(?:\w*int\d*|integer|num|dec|float|double|real|date|time)", re.IGNORECASE)
_TEXT_CATEGORIES = _set("email name address")


def guess_category(column: str, table: str = "", data_type: str = "") -> str | None:
    category = _guess(column, _subject(table))
    if category is None or _NEVER_TYPES.match(data_type):
        return None
    return None if category in _TEXT_CATEGORIES and _NOT_TEXT_TYPES.match(data_type) else category


@lru_cache(maxsize=8192)
def _subject(table: str) -> str:
    """Whether the table's rows are people or things, by the last telling word of its name."""
    parts = [word for word in words(table.rpartition(".")[2]) if word not in ("tmp", "base", "data", "history", "raw")]
    last = {parts[-1], parts[-1].removesuffix("s"), parts[-1].removesuffix("es")} if parts else set()
    return "people" if last & _PEOPLE else "things" if last & _THINGS else ""


@lru_cache(maxsize=65536)
def _guess(column: str, subject: str) -> str | None:
    parts = _telling_words(column)
    for start in range(max(0, len(parts) - 4), len(parts)):
        if category := _ENDINGS.get("".join(parts[start:])):
            return category if _is_persons(parts[:start], category, subject) else None
    if parts[-1:] == ["name"]:
        return "name" if _is_persons_name(parts[:-1], subject) else None
    if subject == "people" and len(parts) == 1:
        return {"mobile": "phone", "mail": "email", "race": "ethnicity", "sex": "demographic"}.get(parts[0])
    return None


def _telling_words(column: str) -> list[str]:
    parts = [word if word in _TRAILING or word[:3] == "ipv" else word.rstrip("0123456789") for word in words(column)]
    while parts and (not parts[-1] or parts[-1] in _TRAILING):
        parts.pop()
    return ["full", "name"] if parts == ["fullname"] else parts


def _is_persons(before: list[str], category: str, subject: str) -> bool:
    if _NOT_A_VALUE.intersection(before):
        return False
    if category not in ("email", "phone", "address", "ip_address", "credentials", "demographic"):
        return True
    if _PEOPLE.intersection(before):
        return True
    return not _NOT_A_PERSON.intersection(before) and subject != "things"


def _is_persons_name(before: list[str], subject: str) -> bool:
    if _NOT_A_VALUE.intersection(before):
        return False
    if before[-1:] == ["full"]:
        return subject != "things" and not _NOT_A_PERSON.intersection(before[:-1])
    if before in ([], ["display"], ["legal"], ["preferred"]):
        return subject == "people"
    return before[-1] in _PEOPLE
