"""Prints the artifact schemas of the dbt-core release that is installed beside this interpreter."""

import contextlib
import importlib
import json
import sys

# Before 1.8 the classes are in `dbt.contracts`.
CLASSES = {
    "WritableManifest": ("dbt.artifacts.schemas.manifest", "dbt.contracts.graph.manifest"),
    "RunResultsArtifact": ("dbt.artifacts.schemas.run", "dbt.contracts.results"),
    "CatalogArtifact": ("dbt.artifacts.schemas.catalog", "dbt.contracts.results"),
    "FreshnessExecutionResultArtifact": ("dbt.artifacts.schemas.freshness", "dbt.contracts.results"),
}


def find(name):
    new, old = CLASSES[name]
    try:
        return getattr(importlib.import_module(new), name)
    except ModuleNotFoundError:
        return getattr(importlib.import_module(old), name)


if __name__ == "__main__":
    # dbt 1.4 has an import cycle unless its entry point is imported first.
    with contextlib.suppress(ImportError):
        importlib.import_module("dbt.main")
    artifacts = [find(name) for name in CLASSES]
    json.dump(
        {
            f"{each.dbt_schema_version.name}-v{each.dbt_schema_version.version}": each.json_schema()
            for each in artifacts
        },
        sys.stdout,
        default=str,
    )
