{% macro load_sample_data() %}
  {% do run_query("
    create schema raw;
    create table raw.patients as
      select 1 as id, 'a@example.org' as email, 'Patient A' as full_name, '555 0100' as phone, 'IE' as country;
    create table raw.prescriptions as select 1 as id, 1 as patient_id, 'asthma' as diagnosis;
    create schema pharmacy_copy;
    create table pharmacy_copy.conditions as select 'x' as full_name, 'x' as diagnosis;
    create table pharmacy_copy.contact_log as select 'x' as email;
  ") %}
{% endmacro %}
