"""A build as it goes to the bucket: scrubbed and compressed files, and the marker that lists them."""

import gzip
import re
import secrets
from collections.abc import Mapping
from dataclasses import asdict

from pydantic import ValidationError

from ropagate.artifacts.scrub import scrub_artifacts
from ropagate.cli.client.upload.commit import CommitInfo
from ropagate.digest import hashes_of
from ropagate.errors import UnusableInput
from ropagate.service.marker import MAX_FILES, Marker, Refusal

_GZIP = b"\x1f\x8b"


def pack(artifacts: Mapping[str, bytes], scrubbed_policy: Mapping[str, bytes]) -> dict[str, bytes]:
    files = _compressed({**scrub_artifacts(artifacts), **scrubbed_policy})
    if len(files) > MAX_FILES:
        raise UnusableInput(f"A build holds at most {MAX_FILES} files.", "Upload the artifacts of one build only.")
    return files


def marker_of(files: Mapping[str, bytes], info: CommitInfo, refusal: Refusal | None) -> Marker:
    try:
        return Marker.model_validate(asdict(info) | {"files": hashes_of(files), "refusal": refusal})
    except ValidationError as error:
        fault = error.errors()[0]
        raise UnusableInput(
            f"The build's {str(fault['loc'][0]).replace('_', ' ')} is not usable: {fault['msg']}.",
            "Check the command's flags.",
        ) from None


def build_name(marker: Marker) -> str:
    """Each upload is a new build, as the baseline and the decisions may have moved since the same files last came."""
    revision = re.sub(r"[^A-Za-z0-9]", "_", (marker.revision or "build")[:12])
    return f"{revision}-{secrets.token_hex(8)}"


def _compressed(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """With no time in the header, the same content has the same hash. Two files never get one name."""
    packed = {}
    for name, data in files.items():
        keeps_name = name.lower().endswith(".gz") or f"{name}.gz" in files
        packed[name if keeps_name else f"{name}.gz"] = (
            data if data.startswith(_GZIP) else gzip.compress(data, 6, mtime=0)
        )
    return packed
