"""Writes the artifact schemas that ropagate validates against, as pinned dbt-core releases emit them."""

import json
import os
import subprocess
from pathlib import Path

from releases import RELEASES, ROOT, environment

OUTPUT = ROOT / "shared" / "ropagate" / "artifacts" / "validation" / "schemas"
# Defaults embed the clock, and addresses must never be fetched.
DROPPED = {"description", "title", "default", "format", "$id", "$schema"}
NAMED_SCHEMAS = {"properties", "patternProperties", "definitions", "$defs"}
LITERALS = {"enum", "const", "required"}


def tidy(schema):
    if isinstance(schema, list):
        return [tidy(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    tidied = {}
    for keyword, value in schema.items():
        if keyword in NAMED_SCHEMAS:
            tidied[keyword] = {name: tidy(each) for name, each in value.items()}
        elif keyword in LITERALS:
            tidied[keyword] = value
        elif keyword not in DROPPED:
            # dbt's alternatives overlap (a status is in several enums), so its own files fail `oneOf`.
            tidied["anyOf" if keyword == "oneOf" else keyword] = tidy(value)
    return tidied


def emit(release):
    command = [environment(release) / "python", Path(__file__).with_name("emit.py")]
    done = subprocess.run(command, check=True, stdout=subprocess.PIPE, env=os.environ | {"DO_NOT_TRACK": "1"})
    return json.loads(done.stdout)


def main():
    # Where several releases emit one version, the newest has the most keys, and wins.
    schemas = {name: (release, schema) for release in RELEASES for name, schema in emit(release).items()}
    OUTPUT.mkdir(exist_ok=True)
    for name, (release, schema) in schemas.items():
        credit = f"Generated from dbt-core {release}, copyright dbt Labs, Inc., Apache-2.0; annotations removed."
        text = json.dumps({"$comment": credit, **tidy(schema)}, separators=(",", ":"))
        (OUTPUT / f"{name}.json").write_text(text + "\n")


if __name__ == "__main__":
    main()
