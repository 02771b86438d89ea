"""Small dbt projects for tests, written as the artifacts that dbt would leave."""

import hashlib
import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

from ropagate.artifacts.load import load_artifacts
from ropagate.cli.main import main

CORPUS = Path(__file__).parents[2] / "shared" / "corpus"
needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="the corpus of real artifacts is not beside the checkout")

PEOPLE = {"id": None, "email": "email", "full_name": "name", "diagnosis": "health", "plan": None, "score": None}


def ropagate(*arguments, env=None):
    """Run the command line in this process. The result has exit_code, stdout and stderr."""
    return CliRunner().invoke(main, [str(argument) for argument in arguments], env=env, catch_exceptions=False)


def _columns(columns):
    """Each value is None, a category, or the column's meta."""
    return {
        name: {"name": name, "meta": {"gdpr_category": meta} if isinstance(meta, str) else meta or {}, "tags": []}
        for name, meta in (columns or {}).items()
    }


class DbtProject:
    """In SQL, `{name}` stands for a ref or source. Methods chain, and a name given twice replaces the node."""

    def __init__(self, adapter="duckdb", schema="analytics"):
        self.adapter, self.schema = adapter, schema
        self.nodes, self.exposures, self.catalog, self.extra_files = {}, {}, {}, {}
        self.macros = {}

    def _identity(self, kind, unique_id, schema, name, path):
        return {
            "resource_type": kind,
            "unique_id": unique_id,
            "name": name,
            "package_name": "shop",
            "database": "warehouse",
            "schema": schema,
            "relation_name": f"warehouse.{schema}.{name}",
            "path": path,
            "original_file_path": f"models/{path}",
            "fqn": ["shop", *Path(path).parent.parts, name],
        }

    def source(self, name, columns, *, catalog=True, **fields):
        node = self._identity("source", f"source.shop.raw.{name}", "raw", name, "sources.yml")
        node |= {"source_name": "raw", "source_description": "", "loader": "", "identifier": name}
        self.nodes[name] = node | {"config": {"enabled": True}, "columns": _columns(columns)} | fields
        return self.listed(name, list(columns)) if catalog else self

    def model(self, name, sql, *, columns=None, config=None, kind="model", folder="", **fields):
        parents = [self.nodes[parent] for parent in dict.fromkeys(re.findall(r"\{(\w+)\}", sql)) if parent != "this"]
        raw_code = sql.replace("{this}", "{{ this }}")
        sql = sql.replace("{this}", f"warehouse.{self.schema}.{name}")
        for parent in parents:
            is_ephemeral = parent["config"].get("materialized") == "ephemeral"
            relation = f"__dbt__cte__{parent['name']}" if is_ephemeral else parent["relation_name"]
            raw_code = raw_code.replace(f"{{{parent['name']}}}", f"{{{{ ref('{parent['name']}') }}}}")
            sql = sql.replace(f"{{{parent['name']}}}", relation)
            if is_ephemeral:
                cte = f"with {relation} as ({parent['compiled_code']})"
                sql = f"{cte}, {sql[5:]}" if sql.startswith("with ") else f"{cte} {sql}"
        node = self._identity(kind, f"{kind}.shop.{name}", self.schema, name, str(Path(folder, f"{name}.sql")))
        self.nodes[name] = node | {
            "alias": name,
            "raw_code": raw_code,
            "compiled": True,
            "compiled_code": sql,
            "checksum": {"name": "sha256", "checksum": hashlib.sha256(raw_code.encode()).hexdigest()},
            "config": {"enabled": True, "materialized": "table" if kind == "model" else kind} | (config or {}),
            "columns": _columns(columns),
            "depends_on": {"macros": [], "nodes": [parent["unique_id"] for parent in parents]},
            **fields,
        }
        return self

    def exposure(self, name, *parents):
        self.exposures[f"exposure.shop.{name}"] = {
            "resource_type": "exposure",
            "unique_id": f"exposure.shop.{name}",
            "name": name,
            "package_name": "shop",
            "path": "exposures.yml",
            "original_file_path": "models/exposures.yml",
            "fqn": ["shop", name],
            "type": "application",
            "owner": {"name": "Growth team"},
            "depends_on": {"macros": [], "nodes": [self.nodes[parent]["unique_id"] for parent in parents]},
        }
        return self

    def macro(self, name, body, *calls):
        self.macros[f"macro.shop.{name}"] = {
            "resource_type": "macro",
            "unique_id": f"macro.shop.{name}",
            "name": name,
            "package_name": "shop",
            "path": "macros/all.sql",
            "original_file_path": "macros/all.sql",
            "macro_sql": f"{{% macro {name}(value) %}}{body}{{% endmacro %}}",
            "depends_on": {"macros": [f"macro.shop.{each}" for each in calls]},
        }
        return self

    def listed(self, name, columns):
        """Give the node a catalog entry: a list of names, or names with their types."""
        node = self.nodes[name]
        types = columns if isinstance(columns, dict) else dict.fromkeys(columns, "text")
        self.catalog[node["unique_id"]] = {
            "metadata": {"type": "BASE TABLE", "database": "warehouse", "schema": node["schema"], "name": name},
            "columns": {
                column: {"name": column, "type": data_type, "index": index}
                for index, (column, data_type) in enumerate(types.items(), 1)
            },
            "stats": {},
        }
        return self

    def policy(self, text):
        self.extra_files["ropagate.yml"] = text.encode()
        return self

    def files(self):
        def metadata(artifact):
            return {"dbt_schema_version": f"https://schemas.getdbt.com/dbt/{artifact}.json", "dbt_version": "1.10.0"}

        def split(by_id):
            sources = {uid: value for uid, value in by_id.items() if uid.startswith("source.")}
            return {"sources": sources, "nodes": {uid: value for uid, value in by_id.items() if uid not in sources}}

        empty = "docs metrics groups selectors disabled parent_map child_map group_map saved_queries"
        manifest = {key: {} for key in [*empty.split(), "semantic_models", "unit_tests"]} | {
            "metadata": metadata("manifest/v12") | {"adapter_type": self.adapter, "project_name": "shop"},
            "exposures": self.exposures,
            "macros": self.macros,
            **split({node["unique_id"]: node for node in self.nodes.values()}),
        }
        artifacts = {"manifest.json": manifest}
        if self.catalog:
            artifacts["catalog.json"] = {"metadata": metadata("catalog/v1"), **split(self.catalog)}
        return {name: json.dumps(artifact).encode() for name, artifact in artifacts.items()} | self.extra_files

    def project(self):
        return load_artifacts({name: data for name, data in self.files().items() if name.endswith(".json")}).project

    def write(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        for name, data in self.files().items():
            (folder / name).write_bytes(data)
        return folder
