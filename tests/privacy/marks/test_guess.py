import pytest
from hypothesis import given
from hypothesis import strategies as st

from ropagate.privacy.categories import BUILT_IN
from ropagate.privacy.marks.guess import guess, guess_category
from ropagate.privacy.marks.guessing import english, european
from ropagate.privacy.marks.guessing.subject import subject_of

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


@pytest.mark.parametrize(
    ("column", "table", "category"),
    [
        ("ethnicity_code", "", "ethnicity"),
        ("hispanic_or_latino", "", "ethnicity"),
        ("medical_exam_notes", "", "health"),
        ("disability_status_description", "eeoc", "health"),
        ("hiv_status", "", "health"),
        ("is_smoker", "", "health"),
        ("sex", "", "demographic"),
        ("bdate", "", "birth_date"),
        ("shipping_name", "charge", "name"),
        ("card.name", "", "name"),
        ("annual_summary_total_base_pay", "worker_history", "financial"),
        ("Kundenname", "", "name"),
        ("Hauptdiagnose", "", "health"),
        ("Straße", "kunden", "address"),
        ("prénom", "", "name"),
        ("nom_du_client", "", "name"),
        ("fecha_de_nacimiento", "", "birth_date"),
        ("nombre", "clientes", "name"),
        ("telefoonnummer", "", "phone"),
        ("codice_fiscale", "", "national_id"),
        ("nombre_clients", "ventes", None),
        ("nombre", "productos", None),
        ("gender", "products", None),
        ("credit_card_amount", "orders", None),
        ("avg_salary", "", None),
        ("salary_currency", "employees", None),
        ("diagnosis_count", "", None),
        ("diagnosis_code", "diagnosis_codes", None),
        ("from_address", "transfers", None),
        ("owner_address", "", None),
        ("address", "ethereum.logs", None),
        # These are only suggested.
        ("notes", "customers", None),
        ("city", "customers", None),
        ("marketing_opt_in", "customers", None),
    ],
)
def test_what_the_gate_stops(column, table, category):
    assert guess_category(column, table) == category


@pytest.mark.parametrize(
    "layout",
    [
        "patients: id first=name last=name race=ethnicity city=location state has_pancreatitis=health payer_name",
        "conditions: patient start code=health description=health code_system comment=health",
        "conditions: id code description",
        "results: race_id driver_id points",
        "drugs: ndc drug_name dosage",
        "diagnoses: diagnosis_code diagnosis_name",
        "screenings: person_id bmi=health glucose=health pulse=health created_at",
        "phone_numbers: candidate_id type value=phone",
        "card: customer_id brand name=name last_4=payment_card",
        "customer: c_custkey c_name=name c_address=address c_phone=phone c_mktsegment",
        "waitlist: name=name email=email signed_up_at",
        "orders: name email=email billing_address_city=location billing_address_is_default note=free_text",
        "ad_groups: ad_group_name display_name gender",
        "segments: display_name gender=demographic",
        "orders: credit_card_amount",
        "hospitals: name address city phone",
        "logs: tx_hash user_id address sender_address user_address",
        "emails: from=email cc=email subject=free_text status",
        "users: email_opt_out=consent email_bounce_reason mobile_app_version age=demographic account_name",
    ],
)
def test_a_tables_name_and_other_columns_say_what_a_name_means(layout):
    table, columns = layout.split(":")
    expected = {name: category or None for name, _, category in (each.partition("=") for each in columns.split())}
    subject = subject_of(table, expected)
    assert {name: (found := guess(name, subject)) and found.category for name in expected} == expected


@pytest.mark.parametrize(
    ("column", "description", "category"),
    [
        ("f1", "The e-mail address of the buyer.", "email"),
        ("f1", "Customer's date of birth, in UTC", "birth_date"),
        ("f1", "Name of the person who signed", "name"),
        ("f1", "Indicates whether the member has diabetes", "health"),
        ("f1", "Das Geburtsdatum des Kunden", "birth_date"),
        ("f1", "Legacy field. Contains PII.", "unspecified"),
        ("f1", "Holds no PII.", None),
        ("f1", "Type of phone", None),
        ("f1", "Number of emails sent to the user", None),
        ("f1", "Whether the user has a phone number", None),
        ("f1", "The phone number of the store", None),
        ("name", "The name of the campaign", None),
    ],
)
def test_a_description_counts_by_what_it_says_the_column_is(column, description, category):
    found = guess(column, subject_of("users", [column]), description=description)
    assert (found and found.category) == category


def test_every_guess_is_a_built_in_category():
    lists = [value for module in (english, european) for name, value in vars(module).items() if name.isupper()]
    assert {key for each in lists if isinstance(each, dict) for key in each} <= {each.id for each in BUILT_IN}


@given(st.text(max_size=30), st.text(max_size=20), st.text(max_size=60))
def test_no_name_or_description_can_crash_a_guess(column, table, description):
    found = guess(column, subject_of(table, [column]), "", description)
    assert found is None or found.category in {each.id for each in BUILT_IN}
