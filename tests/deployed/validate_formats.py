"""Runs in the validators' environment: `validate_formats.py KIND FILE` fails if the format's own library objects."""

import json
import sys
import types
import typing
from pathlib import Path


def build(kind, value):
    """An instance of one of OpenLineage's generated classes. Unlike its own loader, this checks every type and key."""
    import attr

    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        return build(arguments[0], value)
    assert isinstance(value, dict if attr.has(kind) else origin or kind), (kind, value)
    if origin is list:
        return [build(arguments[0], each) for each in value]
    if origin is dict:
        return {key: build(arguments[1], each) for key, each in value.items()}
    if not attr.has(kind):
        return value
    given, hints = dict(value), typing.get_type_hints(kind)
    if hasattr(kind, "_get_schema") and "_schemaURL" in given:
        assert (given.pop("_schemaURL"), bool(given.pop("_producer"))) == (kind._get_schema(), True)
    if "schemaURL" in given:
        assert given.pop("schemaURL") == kind._get_schema()
    facets = {name: build(facet_classes()[name], facet) for name, facet in given.pop("facets", {}).items()}
    return kind(
        **{key: build(hints[key], each) for key, each in given.items()}, **({"facets": facets} if facets else {})
    )


def facet_classes():
    from openlineage.client.generated import column_lineage_dataset, schema_dataset, tags_dataset

    return {
        "columnLineage": column_lineage_dataset.ColumnLineageDatasetFacet,
        "schema": schema_dataset.SchemaDatasetFacet,
        "tags": tags_dataset.TagsDatasetFacet,
    }


def openlineage(text):
    from openlineage.client.generated import base

    for event in map(json.loads, text.splitlines()):
        build(getattr(base, event["schemaURL"].rpartition("/")[2]), event)


def fideslang(text):
    import yaml
    from fideslang.default_taxonomy import DEFAULT_TAXONOMY
    from fideslang.parse import load_manifests_into_taxonomy
    from fideslang.relationships import get_referenced_missing_keys

    taxonomy = load_manifests_into_taxonomy(yaml.safe_load(text))
    known = {each.fides_key for each in DEFAULT_TAXONOMY.data_category}
    fields = [field for dataset in taxonomy.dataset for table in dataset.collections for field in table.fields]
    used = {*get_referenced_missing_keys(taxonomy), *(key for field in fields for key in field.data_categories or ())}
    assert used <= known | {"default_organization"}, used - known


def dbt_docs(text):
    import jsonschema
    from dbt.artifacts.schemas.manifest import WritableManifest

    # dbt's own macros, which the export leaves alone, name a language that its schema lacks.
    manifest = json.loads(text) | {"macros": {}}
    jsonschema.validate(manifest, WritableManifest.json_schema())
    WritableManifest.upgrade_schema_version(manifest)


if __name__ == "__main__":
    globals()[sys.argv[1].replace("-", "_")](Path(sys.argv[2]).read_text(encoding="utf-8"))
