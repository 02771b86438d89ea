"""What may leave the machine: the four kinds of artifact, less the secrets that the analysis does not need.

Compiled SQL stays, as lineage is read from it and results are matched to code by it.
"""

from collections.abc import Mapping
from typing import Any

import msgspec

from ropagate.artifacts.documents import Document, Kind, read_documents
from ropagate.artifacts.written import WRITTEN_NAME, read_written

# Lists of what stays, so that whatever a later dbt adds is dropped.
_ARGUMENTS = ("which", "rpc_method", "command", "empty", "store_failures", "full_refresh")
_RESPONSE_FIELDS = ("query_id", "job_id", "rows_affected")


def scrub_artifacts(files: Mapping[str, bytes]) -> dict[str, bytes]:
    scrubbed: dict[str, bytes] = {}
    for document in read_documents(files):
        _remove_secrets(document)
        plain_name = document.name[:-3] if document.name.lower().endswith(".gz") else document.name
        # Two different files must stay two, so that the reader can say that they clash.
        scrubbed[document.name if plain_name in scrubbed else plain_name] = msgspec.json.encode(document.content)
    written = read_written(files)
    return scrubbed | ({WRITTEN_NAME: msgspec.json.encode(written)} if written else {})


def _remove_secrets(document: Document) -> None:
    content = document.content
    _blank(content["metadata"], env={}, user_id=None)
    if document.kind is Kind.CATALOG:
        _blank(content, errors=None)
    if "args" in content:
        content["args"] = _only(content["args"], _ARGUMENTS)
    if isinstance(nodes := content.get("nodes"), dict):
        for node in nodes.values():
            _blank(node, vars={})
    if isinstance(results := content.get("results"), list):
        for result in results:
            _scrub_result(result)


def _scrub_result(result: object) -> None:
    _blank(result, message=None, error=None, agate_table=None)
    if isinstance(result, dict) and (response := result.get("adapter_response")):
        # That the warehouse answered at all is evidence, so the response stays non-empty.
        result["adapter_response"] = {"_message": "", **_only(response, _RESPONSE_FIELDS)}


def _blank(holder: object, **blanks: object) -> None:
    if isinstance(holder, dict):
        holder.update({key: blank for key, blank in blanks.items() if key in holder})


def _only(holder: object, keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: holder[key] for key in keys if key in holder} if isinstance(holder, dict) else {}
