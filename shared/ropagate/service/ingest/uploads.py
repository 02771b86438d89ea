"""Reads a build's folder."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from ropagate.digest import digest, hashes_of
from ropagate.errors import RopagateError, UnusableInput
from ropagate.service.marker import (
    INCOMING,
    MARKER_NAME,
    MAX_FILES,
    MAX_MARKER_BYTES,
    BranchKind,
    BuildKey,
    Marker,
    read_marker,
)
from ropagate.service.ports import Bucket, StoredObject

MAX_UPLOAD_BYTES = 1024**3
# A commit time far ahead would stay the newest, and so freeze the baseline.
_MAX_CLOCK_ERROR = timedelta(days=366)
_UPLOAD_AGAIN = "Upload the build again, with the marker last."


class TooEarly(RopagateError):
    """The event overtook something that the build needs."""

    code: str


class FilesMissing(TooEarly):
    code = "files_missing"


class BaselineMissing(TooEarly):
    code = "baseline_missing"


@dataclass(frozen=True, slots=True)
class Upload:
    key: BuildKey
    objects: Mapping[str, StoredObject]

    @property
    def uploaded_at(self) -> datetime:
        """That of the files, as the scheduled job writes a marker long after them."""
        files = (each.modified for name, each in self.objects.items() if name != MARKER_NAME)
        return max(files, default=self.objects[MARKER_NAME].modified)

    @property
    def identity(self) -> str:
        """Writing the same marker again makes no new upload."""
        return digest([self.uploaded_at.isoformat(), {name: each.etag for name, each in self.objects.items()}])


def find_upload(bucket: Bucket, key: BuildKey) -> Upload | None:
    """None if the folder has no marker, as after its expiry."""
    objects = {each.key.removeprefix(key.folder): each for each in bucket.list(key.folder)}
    own = {name: each for name, each in objects.items() if name and "/" not in name}
    return Upload(key, own) if MARKER_NAME in own else None


def default_uploads(bucket: Bucket, project: str) -> Iterator[BuildKey]:
    for each in bucket.list(f"{INCOMING}{project}/{BranchKind.DEFAULT}/"):
        if key := BuildKey.of_marker(each.key):
            yield key


def fetch_marker(bucket: Bucket, upload: Upload) -> Marker:
    if upload.objects[MARKER_NAME].size > MAX_MARKER_BYTES:
        raise UnusableInput(
            f"{MARKER_NAME} is over {MAX_MARKER_BYTES // 1024} KB.", "Write only the documented fields."
        )
    marker = read_marker(_fetch(bucket, upload, MARKER_NAME))
    if marker.commit_time and marker.commit_time > upload.uploaded_at + _MAX_CLOCK_ERROR:
        raise UnusableInput("The commit time is more than a year ahead.", "Give the real time, or leave it out.")
    return marker


def fetch_files(bucket: Bucket, upload: Upload, marker: Marker) -> dict[str, bytes]:
    if marker.refusal:
        raise UnusableInput(marker.refusal.cause, marker.refusal.remedy)
    names = sorted(name for name in marker.files or upload.objects if name != MARKER_NAME)
    if len(names) > MAX_FILES:
        raise UnusableInput(f"The build has over {MAX_FILES} files.", "Upload only artifacts, the policy and imports.")
    if missing := [name for name in names if name not in upload.objects]:
        raise FilesMissing(f"The marker lists files that did not arrive: {', '.join(missing)}.", _UPLOAD_AGAIN)
    if sum(upload.objects[name].size for name in names) > MAX_UPLOAD_BYTES:
        raise UnusableInput("The build is over 1 GB.", "Compress the files with gzip, as `ropagate upload` does.")
    files = {name: _fetch(bucket, upload, name) for name in names}
    for name, found in hashes_of(files).items():
        if marker.files.get(name, found) != found:
            raise UnusableInput(f"{name} does not have the hash that the marker gives for it.", _UPLOAD_AGAIN)
    return files


def _fetch(bucket: Bucket, upload: Upload, name: str) -> bytes:
    data = bucket.get(upload.key.folder + name)
    if data is None:
        raise FilesMissing(f"{name} was deleted while the build was being read.", _UPLOAD_AGAIN)
    return data
