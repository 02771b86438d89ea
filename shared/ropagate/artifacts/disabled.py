"""The manifest's disabled entries. dbt resolves none of their refs, and they may run on another target."""

from jsonschema_rs import Validator, validator_for

from ropagate.artifacts.documents import Json
from ropagate.artifacts.validation.required_fields import DISABLED_ENTRY


def disabled_entries(manifest: Json) -> dict[str, Json]:
    """Each with the `depends_on` that it would have. One that shares an enabled entry's id gets an id of its own."""
    listed = manifest.get("disabled")
    if not listed:
        return {}
    enabled = {**manifest["sources"], **manifest["nodes"]}
    validator: Validator = validator_for(DISABLED_ENTRY)
    groups = listed.values() if isinstance(listed, dict) else [listed]
    entries: dict[str, Json] = {}
    for raw in (raw for group in groups if isinstance(group, list) for raw in group if validator.is_valid(raw)):
        unique_id = raw["unique_id"]
        while unique_id in enabled or unique_id in entries or unique_id in manifest["exposures"]:
            unique_id += ".disabled"
        entries[unique_id] = raw
    named = {_name_of(raw): uid for uid, raw in (*reversed(entries.items()), *enabled.items()) if _can_be_named(raw)}
    return {uid: {**raw, "depends_on": _depends_on(raw, named)} for uid, raw in entries.items()}


def _can_be_named(raw: Json) -> bool:
    return raw["resource_type"] in ("model", "seed", "snapshot", "source")


def _name_of(raw: Json) -> tuple[str, ...]:
    return (raw["source_name"], raw["name"]) if "source_name" in raw else (raw["name"],)


def _depends_on(raw: Json, named: dict[tuple[str, ...], str]) -> Json:
    """Before dbt 1.5 a ref is a list that ends in the name."""
    refs = [(ref["name"] if isinstance(ref, dict) else ref[-1],) for ref in raw.get("refs") or ()]
    parents = [named[name] for name in (*refs, *map(tuple, raw.get("sources") or ())) if name in named]
    return {"nodes": parents, "macros": (raw.get("depends_on") or {}).get("macros") or []}
