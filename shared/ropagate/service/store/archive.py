"""Objects in the bucket. Each is named after its content and written before the transaction that points to it."""

import hashlib
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import lru_cache
from typing import TypeVar

from isal import igzip
from pydantic import BaseModel

from ropagate.artifacts.evidence.gather import Evidence
from ropagate.gc_pause import gc_paused
from ropagate.privacy.model import Analysis, Finding, Table
from ropagate.review.changes import Change
from ropagate.review.stored import load_analysis, load_changes
from ropagate.service.errors import Expired
from ropagate.service.marker import BuildKey
from ropagate.service.ports import Bucket
from ropagate.service.store.items import ProjectItem, Stored, StoredBuild
from ropagate.service.store.project_state import ProjectState

Document = TypeVar("Document", bound=BaseModel)
Argument = TypeVar("Argument")
Result = TypeVar("Result")

# As many as a boto3 client has connections.
_THREADS = 10


class Findings(Stored):
    findings: tuple[Finding, ...]


class StoredEvidence(Stored):
    evidence: Evidence


class LeftBehind(Stored, BaseModel):
    tables: tuple[Table, ...]
    # By relation, the build that left it. A table may be built and left again after it was dropped.
    left_by: dict[str, str] = {}

    def identity(self, table: Table) -> tuple[str, str]:
        return table.relation, self.left_by.get(table.relation, "")


def builds_prefix(project: str) -> str:
    return f"archive/{project}/builds/"


def versions_prefix(project: str) -> str:
    """Of the objects that a step replaces. IAM policies name it."""
    return f"archive/{project}/books/"


def reviews_prefix(project: str) -> str:
    return f"archive/{project}/reviews/"


def states_prefix(project: str) -> str:
    return f"state/{project}/"


def build_folder(key: BuildKey, uploaded_at: datetime) -> str:
    """The date comes first, so that a search for old objects can stop at the first young one."""
    return f"{uploaded_at:%Y-%m-%d}/{key.scope}/{key.build}/"


def store(bucket: Bucket, stem: str, data: bytes) -> str:
    key = f"{stem}-{hashlib.sha256(data).hexdigest()[:32]}"
    bucket.put(key, data)
    return key


def fetch(bucket: Bucket, key: str) -> bytes:
    data = bucket.get(key)
    if data is None:
        raise Expired(
            "The archive no longer holds this build.", "Builds are kept for the audit period; ask about a newer one."
        )
    return data


def compress(data: bytes) -> bytes:
    return igzip.compress(data, mtime=0)


def pack(document: BaseModel) -> bytes:
    return compress(document.model_dump_json().encode())


def unpack(data: bytes, kind: type[Document]) -> Document:
    with gc_paused():
        return kind.model_validate_json(igzip.decompress(data))


def fetch_document(bucket: Bucket, key: str, kind: type[Document]) -> Document:
    return unpack(fetch(bucket, key), kind)


def fetch_changes(bucket: Bucket, key: str) -> tuple[Change, ...]:
    return load_changes(fetch(bucket, key))


# The page asks many questions of one build, and a large analysis takes seconds to load.
@lru_cache(maxsize=1)
def fetch_analysis(bucket: Bucket, key: str) -> Analysis:
    return load_analysis(fetch(bucket, key))


def fetch_whole_analysis(bucket: Bucket, build: StoredBuild) -> Analysis:
    """For a build of any branch."""
    if not build.base_analysis:
        return fetch_analysis(bucket, build.analysis)
    return load_analysis(fetch(bucket, build.analysis)).over(fetch_analysis(bucket, build.base_analysis))


def fetch_state(bucket: Bucket, item: ProjectItem) -> ProjectState:
    """For reading only: callers share it."""
    return _shared_state(bucket, item.state) if item.state else ProjectState()


# CI asks for a verdict again and again.
@lru_cache(maxsize=4)
def _shared_state(bucket: Bucket, key: str) -> ProjectState:
    return fetch_document(bucket, key, ProjectState)


def in_parallel(call: Callable[[Argument], Result], arguments: Collection[Argument]) -> list[Result]:
    """For calls that mostly wait for the network. A few are not worth the threads."""
    if len(arguments) <= _THREADS:
        return [call(each) for each in arguments]
    with ThreadPoolExecutor(_THREADS) as pool:
        return list(pool.map(call, arguments))
