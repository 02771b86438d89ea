"""A build as it goes to the bucket: scrubbed and compressed files, and the marker that lists them."""

import gzip
import hashlib
import re
import secrets
from collections.abc import Mapping
from dataclasses import asdict, dataclass

from pydantic import ValidationError

from ropagate.artifacts.documents import Unreadable, find_documents
from ropagate.artifacts.scrub import scrub_artifacts
from ropagate.cli.client.origin import Origin
from ropagate.cli.client.stand_in import stand_in_for
from ropagate.digest import digest
from ropagate.errors import UnusableInput
from ropagate.service.marker import MAX_FILES, Marker

_GZIP = b"\x1f\x8b"


@dataclass(frozen=True, slots=True)
class Bundle:
    files: dict[str, bytes]
    # Why some of them are stand-ins.
    faults: tuple[UnusableInput, ...] = ()


def pack(artifacts: Mapping[str, bytes], scrubbed_rules: Mapping[str, bytes]) -> Bundle:
    try:
        scrubbed, broken = scrub_artifacts(artifacts), []
    except UnusableInput:
        broken = [each for each in find_documents(artifacts) if isinstance(each, Unreadable)]
        readable = set(artifacts) - {each.name for each in broken}
        scrubbed = scrub_artifacts({name: artifacts[name] for name in readable})
    files = _compressed({**scrubbed, **scrubbed_rules}) | {each.name: stand_in_for(each) for each in broken}
    if len(files) > MAX_FILES:
        raise UnusableInput(f"A build holds at most {MAX_FILES} files.", "Upload the artifacts of one build only.")
    return Bundle(files, tuple(each.error for each in broken))


def marker_of(bundle: Bundle, origin: Origin) -> Marker:
    hashes = {name: hashlib.sha256(data).hexdigest() for name, data in bundle.files.items()}
    try:
        return Marker.model_validate(asdict(origin) | {"files": hashes})
    except ValidationError as error:
        fault = error.errors()[0]
        raise UnusableInput(
            f"The build's {str(fault['loc'][0]).replace('_', ' ')} is not usable: {fault['msg']}.",
            "Check the command's flags.",
        ) from None


def build_name(marker: Marker) -> str:
    """The same upload again is the same build. With no revision, a repeat cannot be told from a revert."""
    if not marker.revision:
        return secrets.token_hex(10)
    # A job that stamps each try with the time of day still means the same commit.
    content = digest(marker.model_dump(mode="json", exclude={"commit_time"}))
    return f"{re.sub(r'[^A-Za-z0-9]', '_', marker.revision[:12])}-{content[:16]}"


def _compressed(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """With no time in the header, the same content has the same hash. Two files never get one name."""
    packed = {}
    for name, data in files.items():
        keeps_name = name.lower().endswith(".gz") or f"{name}.gz" in files
        packed[name if keeps_name else f"{name}.gz"] = (
            data if data.startswith(_GZIP) else gzip.compress(data, 6, mtime=0)
        )
    return packed
