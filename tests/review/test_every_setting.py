"""Each key of dbt's config schema is traced, harmless, or asked about."""

import json
from importlib.resources import files

import pytest

from ropagate.privacy.settings import HARMLESS, PLACING, PROTECTING, TRACED, key_of
from tests.review.test_gate import shop, told

SCHEMA = json.loads(files("ropagate.artifacts.validation").joinpath("schemas/manifest-v12.json").read_text())
# For each traced key, an edit that changes a use, and the kind of change that it must give.
EFFECTS = {
    "access": ({}, {"access": "public"}, "recipient_added"),
    "full_refresh": ({"materialized": "incremental"}, {"full_refresh": False}, "storage_added"),
    "grants": ({}, {"grants": {"select": ["vendor"]}}, "recipient_added"),
    "grant_access_to": ({}, {"grant_access_to": [{"project": "p", "dataset": "d"}]}, "recipient_added"),
    "materialized": ({"materialized": "view"}, {"materialized": "table"}, "storage_added"),
    "meta": ({"meta": {"gdpr_retention_days": 30}}, {"meta": {"gdpr_retention_days": 90}}, "obligation_changed"),
    "post_hook": ({}, {"post-hook": [{"sql": "create table copy as select * from {{ this }}"}]}, "blind_spot"),
    "pre_hook": ({}, {"pre-hook": [{"sql": "create table copy as select * from {{ this }}"}]}, "blind_spot"),
    "sql_header": ({}, {"sql_header": "create table copy as select * from raw.people;"}, "blind_spot"),
}
# Their effect needs another kind of node, or a policy: the example project's scenarios have each.
ELSEWHERE = {
    *("enabled", "policy_tags", "snapshot_meta_column_names", "store_failures", "store_failures_as"),
    *("tags", "unique_key", "updated_at"),
}


def config_keys(schema, is_config=False):
    if isinstance(schema, list):
        yield from (key for part in schema for key in config_keys(part, is_config))
    elif isinstance(schema, dict):
        yield from schema.get("properties", ()) if is_config else ()
        for name, part in schema.get("properties", {}).items():
            yield from config_keys(part, name == "config")
        yield from config_keys([schema.get("additionalProperties"), schema.get("anyOf")], is_config)


KEYS = sorted({key_of(key) for key in config_keys(SCHEMA["properties"]["nodes"])} - {"_extra"})


def with_config(config):
    return shop().model("a", "select email from {people}", config=config)


def test_the_schema_lists_dbts_keys():
    assert {"materialized", "post_hook", "on_schema_change", "store_failures", "check_cols"} < set(KEYS)
    assert EFFECTS.keys() | ELSEWHERE == TRACED


@pytest.mark.parametrize("key", EFFECTS)
def test_a_traced_setting_has_its_effect(key):
    before, edit, kind = EFFECTS[key]
    assert (kind, "review", "a") in told(with_config(before), with_config(before | edit))


@pytest.mark.parametrize("key", sorted({*KEYS, *PLACING, *PROTECTING, "not_foreseen"} - TRACED))
def test_any_other_setting_is_listed_or_asked_about(key):
    without, given = with_config({}), with_config({key: "edited"})
    if key in HARMLESS:
        expected = [], []
    elif key in PLACING:
        expected = ([("moved", "record", "a")],) * 2
    elif key in PROTECTING:
        expected = [], [("protection_removed", "review", "a")]
    else:
        expected = ([("blind_spot", "review", "a")],) * 2
    assert (told(without, given), told(given, without)) == expected
