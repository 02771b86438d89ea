"""Three projects of one organisation, as real dbt built them. `record.py` makes the archive from `projects/`.

pharmacy  marks its sources, and builds patients, conditions, asthma_patients and contact_log.
care      refs pharmacy's patients and asthma_patients through dbt-loom. Its call centre gets `select *` of patients.
growth    has pharmacy's conditions and contact_log, and care's contacts, as sources. It sends names, diagnoses and
          hashed e-mail addresses to an advertiser.

A recording's key is a project's name, or one of `EDITS`.
"""

from functools import cache
from pathlib import Path

from tests.example.recordings import read_recordings

PROJECTS = Path(__file__).with_name("projects")
ARCHIVE = Path(__file__).with_name("recordings.tar.xz")
NAMES = ("pharmacy", "care", "growth")
# It stands in pharmacy's SQL.
SECRET = "planted-salt"

# Other states of one project: by file, the text to replace and the new one. Without the first, the file is new.
EDITS = {
    "pharmacy-adds-phone": {"models/patients.sql": ("full_name,", "full_name, phone,")},
    "pharmacy-unhashes": {"models/patients.sql": (f"md5(email || '{SECRET}')", "email")},
    "pharmacy-withholds-diagnosis": {"models/conditions.sql": ("prescriptions.diagnosis", "'withheld' as diagnosis")},
    "pharmacy-reads-growth": {
        "models/growth.yml": ("", "sources: [{name: growth, tables: [{name: mailing_list}]}]"),
        "models/contact_log.sql": (
            "'patients') }}",
            "'patients') }} union all select 0, email from {{ source('growth', 'mailing_list') }}",
        ),
    },
    "pharmacy-claims-contacts": {
        "macros/schema.sql": ("", "{% macro generate_schema_name(own, node) %}{{ own or 'pharmacy' }}{% endmacro %}"),
        "models/contacts.sql": ("", "{{ config(schema='care') }} select 'x' as email_hash, 'x' as country"),
    },
    "growth-before-audience": {"models/ad_audience.sql": ("full_name, diagnosis", "country")},
    "growth-adds-report": {"models/countries.sql": ("", "select country from {{ source('care', 'contacts') }}")},
    "growth-on-a-copy": {"models/schema.yml": ("- name: pharmacy", "- name: pharmacy\n    schema: pharmacy_copy")},
}


def project_of(key):
    return key.partition("-")[0]


def policy_of(key):
    return (PROJECTS / project_of(key) / "ropagate.yml").read_text()


def files_of(key, *, policy=None, more_policy=""):
    """Artifacts and policy by file name, as in an upload."""
    text = policy_of(key) if policy is None else policy
    return _recordings()[key] | {"ropagate.yml": f"{text}\n{more_policy}".encode()}


def write(key, parent, **policy):
    """The same as a TARGET, in the folder of that key."""
    folder = parent / key
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in files_of(key, **policy).items():
        (folder / name).write_bytes(data)
    return folder


@cache
def _recordings():
    return read_recordings(ARCHIVE)
