"""The one way in for artifacts, from a folder or from a bucket."""

from collections.abc import Mapping
from dataclasses import dataclass

import orjson

from ropagate.artifacts.documents import may_be_artifact
from ropagate.artifacts.manifest import read_project
from ropagate.artifacts.model import Project


@dataclass(frozen=True, slots=True)
class Artifacts:
    project: Project


def is_artifact_name(name: str) -> bool:
    return may_be_artifact(name)


def load_artifacts(files: Mapping[str, bytes]) -> Artifacts:
    catalog = orjson.loads(files["catalog.json"]) if "catalog.json" in files else None
    return Artifacts(read_project(orjson.loads(files["manifest.json"]), catalog))
