import pytest

from ropagate.privacy.marks.guess import guess_category

PERSONAL = {
    "email": "email EMAIL_ADDRESS billingEmail email_2 email_hash created_by_email company_contact_email cc_emails",
    "phone": "phone mobile_phone phone_number Phone__c home_phone customer_mobile",
    "name": "last_name firstname property_lastname full_name customer_name",
    "address": "home_address shipping_address_line_1 street address2",
    "birth_date": "date_of_birth dob BirthDate",
    "national_id": "ssn passport_number identity.ssn customer_tax_id",
    "ip_address": "ip_address browser_ip last_login_ip",
    "bank_account": "iban",
    "health": "diagnosis blood_type",
}
IMPERSONAL = (
    "email_campaign_id company_name is_email_sent has_phone email_count total_emails emails email_verified "
    "verified_email email_subject email_text email_domain phone_type company_phone support_email product_name name "
    "file_name address_id wallet_address server_ip zip ship tip mobile race health health_score contact_by_email "
    "number_of_emails plan_display_name owner_team_name microphone id"
)


@pytest.mark.parametrize("category", PERSONAL)
def test_plainly_personal_names_are_guessed(category):
    names = PERSONAL[category].split()
    assert {name: guess_category(name) for name in names} == dict.fromkeys(names, category)


def test_flags_figures_and_things_raise_no_alarm():
    assert [name for name in IMPERSONAL.split() if guess_category(name)] == []


@pytest.mark.parametrize(
    ("column", "table", "data_type", "category"),
    [
        ("name", "crm.customers", "text", "name"),
        ("name", "crm.customer_segments", "text", None),
        ("postcode", "stg_users", "text", "location"),
        ("phone", "shop.stores", "text", None),
        ("manager_phone", "shop.stores", "text", "phone"),
        ("marketing_email", "users", "BOOLEAN", None),
        ("last_email", "users", "timestamp", None),
        ("phone", "users", "bigint", "phone"),
    ],
)
def test_the_table_and_the_type_settle_doubtful_names(column, table, data_type, category):
    assert guess_category(column, table, data_type) == category
