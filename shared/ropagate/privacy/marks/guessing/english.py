"""English names for personal data, by category. Separators and words such as `of` do not matter."""

# Personal, whatever table they are in.
ANYWHERE = {
    "name": """first_name last_name middle_name given_name given_names family_name maiden_name surname forename
        fname lname mname first_nm last_nm middle_initial name_first name_last name_given name_family name_middle
        birth_name christian_name lastfirst""",
    "birth_date": """birth_date date_of_birth dob birthday birth_year year_of_birth birth_dt bdate bday birth_month
        month_of_birth day_of_birth birth_datetime birth_time yob born_on born_at date_born""",
    "national_id": """ssn social_security social_security_number national_id national_identifier national_number nino
        national_insurance ni_number social_insurance_number passport passport_id drivers_license driver_license
        driving_license drivers_licence driver_licence driving_licence nhs_number personal_id_number id_card
        identity_card identity_number government_id citizen_id itin aadhaar aadhar cpf pesel personnummer curp nric
        medicare_number medicare_beneficiary_id medicare_beneficiary_identifier mbi hicn medicaid_id medicaid_number""",
    "device_id": "imei imsi idfa idfv gaid advertising_id android_id",
    "bank_account": "iban bank_account_number bank_account_no bank_acct",
    "payment_card": """card_number card_no card_num credit_card cc_number cc_num card_pan masked_pan cvv card_last4
        card_last_four card_fingerprint card_exp_month card_exp_year card_expiry card_expiration
        card_verification_value card_month card_year""",
    "vehicle": "license_plate licence_plate number_plate plate_number",
    "financial": "credit_score fico",
    "demographic": """marital_status marital civil_status place_of_birth birth_place birth_city city_of_birth
        birth_country country_of_birth birth_region region_of_birth birth_state state_of_birth date_of_death death_date
        death_datetime deceased_date pronoun pronouns gender_identity immigration_status""",
}

# Personal, unless they are a thing's, or the table is a list of codes.
USUALLY = {
    "name": "full_name cardholder card_holder account_holder name_on_card real_name",
    "email": "email email_address email_addresses email_addr mail_address emailid electronic_mail",
    "phone": """phone phone_number phone_numbers telephone msisdn mobile_number mobile_no mobile_num cellphone
        cell_number contact_number contact_no fax tel_no tel_number whatsapp_number caller_number""",
    "address": "address addr address_line street street_address street_name house_number po_box",
    "ip_address": "ip ip_address ip_addr ipv4 ipv6 ipv4_address ipv6_address remote_addr remote_address forwarded_for",
    "device_id": "mac_address device_fingerprint device_token push_token",
    "online_id": "username screen_name twitter_handle social_media_address linkedin_profile skype_id cookie_id",
    "credentials": "password password_hash passwd password_digest security_answer",
    "financial": """salary base_pay gross_pay net_pay pay_rate annual_pay hourly_pay overtime_pay total_pay basic_pay
        total_compensation base_compensation annual_compensation compensation_amount household_income annual_income
        yearly_income monthly_income annual_inc debt_to_income remuneration""",
    "demographic": """gender sex nationality citizenship veteran military_status mother_tongue native_language
        hukou native_region visa_status""",
    "ethnicity": "ethnicity ethnic racial hispanic latino latinx caste skin_colour skin_color aboriginal",
    "political_opinion": """political_opinion political_affiliation political_party political_view party_affiliation
        party_membership political_leaning voting_intention""",
    "religion": "religion religious_belief religious_affiliation religious_denomination religious_preference",
    "trade_union": "trade_union union_membership union_member union_dues labor_union labour_union",
    "genetic": "genetic_test genetic_marker genetic_data dna_profile dna_sample dna_sequence brca",
    "biometric": """biometric face_embedding face_template face_encoding faceprint voiceprint iris_scan retina_scan
        fingerprint_template fingerprint_scan""",
    "health": """diagnosis diagnoses medical_condition health_condition medical_history medical_record mrn medical_exam
        medical_note medical_leave blood_type blood_group blood_pressure allergy allergies disability disabilities hiv
        pregnant pregnancy smoker smoking_status tobacco_use alcohol_use drug_use substance_use substance_abuse
        mental_health chronic_condition comorbidity comorbidities bmi body_mass_index sick_leave sick_day cause_of_death
        chief_complaint clinical_note vaccination_status diabetes diabetic hypertension asthma hba1c cholesterol
        systolic diastolic heart_rate caesarean cesarean stillbirth""",
    "sex_life": "sexual_orientation sexuality sex_life sexual_activity sexually_active lgbt lgbtq transgender",
    "criminal": "criminal conviction convicted felony misdemeanor arrest_record dbs_check",
}

# Personal in a table whose rows are about people: their orders, their visits, their claims.
ABOUT_PEOPLE = {
    "location": "postcode postal_code postal zip zip_code",
    "national_id": "tax_id tax_number tax_identifier taxpayer_id",
    "bank_account": "routing_number sort_code bank_account",
    "payment_card": "last4 last_four",
    "vehicle": "vin",
    "financial": "wage hourly_rate compensation net_worth garnishment equity_grant stock_options take_home_pay",
    "demographic": "deceased death number_of_children number_of_dependents number_of_child_dependents",
    "ethnicity": "indigenous tribal_affiliation ancestry",
    "religion": "faith church",
    "genetic": "genetic gene genotype genome genomic dna allele",
    "health": """medical medication medicine prescription prescribed drug ndc rxnorm icd snomed loinc cpt hcpcs drg dx
        diag disease illness symptom vaccine vaccination vaccinated immunization immunisation lab_result lab_test
        dosage dose injury surgery cancer tumor tumour depression anxiety dementia obesity copd covid glucose
        hemoglobin haemoglobin insulin smoking tobacco impairment handicap wheelchair sickness maternity confinement
        health_status heart_disease heart_failure stroke hospitalization hospitalisation hospice esrd psychiatric
        special_education special_ed sped iep special_needs section_504 allergen births gestational vital_sign
        days_in_hospital length_of_stay biomarker treatment_plan care_plan atc discharge_disposition expected_due_date
        dietary_restriction epilepsy autism adhd alzheimer alzheimers
        parkinsons
        schizophrenia bipolar ptsd hepatitis pneumonia sepsis ckd chf coronary cardiac cardiovascular renal
        triglyceride creatinine ldl hdl a1c spo2 ecg ekg chemotherapy dialysis opioid overdose suicide suicidal
        contraception contraceptive miscarriage abortion frailty pathology radiology oncology prognosis side_effect
        adverse_event health_issue health_problem health_note physical_health impaired injured""",
    "criminal": "offence offense arrest parole background_check incarcerated incarceration",
}

# Personal only where the name or the table says that they are a person's own.
OWN = {
    "name": "name nm nickname initials",
    "address": "residence bill_to ship_to",
    "email": "mail emails",
    "phone": "mobile phones cell tel landline",
    "national_id": "id_number document_number sin tin",
    "online_id": "login handle twitter linkedin facebook instagram skype github",
    "credentials": "pwd psw pswd pw pass",
    "financial": "income bonus earnings pay ote",
    "demographic": "age married",
    "ethnicity": "race tribe",
    "religion": "denomination",
}

# What is worth a suggestion, but too doubtful or too slight to stop a pull request. A state or a country is not even
# that: marking it would put every report by region up for review.
HINTS_USUALLY = {
    "consent": """consent consented opt_in opt_out opted_in opted_out do_not_call do_not_email do_not_contact
        do_not_mail do_not_sell do_not_track accepts_marketing marketing_permission marketing_allowed contact_allowed
        data_protection erasure
        right_to_be_forgotten deletion_requested""",
    "device_id": "user_agent",
    "phone": "emergency_contact next_of_kin",
    "image": "profile_picture profile_photo profile_image profile_thumbnail headshot selfie",
}
HINTS_ABOUT_PEOPLE = {
    "consent": "unsubscribed unsubscribe",
    "online_id": "login_id login_name",
    "health": "leave_type leave_reason absence_type absence_reason",
    "device_id": "device_id",
    "location": "city town county latitude longitude lat lon lng geolocation coordinates geohash suburb",
    "employment": """job_title termination_reason termination_category performance_rating performance_score gpa
        grade_point_average education_level""",
    "demographic": "free_reduced_lunch lunch_status economically_disadvantaged homeless english_learner ell lep frl",
    "free_text": "note notes comment comments remarks body free_text feedback transcript cover_letter resume",
}
HINTS_OWN = {
    "name": "salutation",
    "national_id": "license_number licence_number insurance_number",
    "employment": "occupation profession employer education employment_status",
    "location": "location hometown",
    "image": "photo picture avatar signature",
    "free_text": "bio biography about_me",
}

# What a table of patients' records calls its findings.
CLINICAL = """condition procedure treatment therapy observation measurement result lab test reaction severity reason
    reason_code reason_description specimen body_site route strength encounter_type encounter_class admission_type
    admit_type visit_type pulse temperature weight height oxygen_saturation respiratory_rate problem finding abnormal
    bp sbp dbp temp resp_rate vitals pain trauma fracture infection chronic acuity triage complaint complication
    indication alcohol exam examination proc med meds rx refill sig family_history blood heart kidney liver lung
    sodium potassium platelet wbc rbc albumin bilirubin egfr hcc readmission readmitted mortality"""

# Phrases that hold one of the words above and mean something else.
LOOKALIKES = """race_condition medical_center medical_centre medical_group medical_school medical_claim_id drug_store
    email_client last_login first_login net_income operating_income zip_file credit_note delivery_note release_note"""
