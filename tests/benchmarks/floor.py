"""The least that any tracer built on this parser must do: read the manifest, and parse each model's SQL."""

import gc
import os
import sys
from pathlib import Path

import msgspec
import sqlglot

if __name__ == "__main__":
    gc.disable()
    manifest = msgspec.json.decode(Path(sys.argv[1], "manifest.json").read_bytes())
    for node in manifest["nodes"].values():
        if node["resource_type"] == "model":
            sqlglot.parse(node["compiled_code"], read=manifest["metadata"]["adapter_type"])
    os._exit(0)
