"""The archive of what dbt wrote, with a folder for each run."""

import io
import tarfile
from collections import defaultdict
from pathlib import Path

ARCHIVE = Path(__file__).parent / "recordings.tar.xz"

Recording = dict[str, bytes]


def read_recordings(archive: Path = ARCHIVE) -> dict[str, Recording]:
    recordings = defaultdict(dict)
    if archive.exists():
        with tarfile.open(archive, "r|xz") as members:
            for member in members:
                key, name = member.name.split("/")
                recordings[key][name] = members.extractfile(member).read()
    return dict(recordings)


def write_recordings(recordings: dict[str, Recording], archive: Path = ARCHIVE) -> None:
    # Files of one kind are nearly the same, and compress best side by side.
    files = sorted((name, key, data) for key, recording in recordings.items() for name, data in recording.items())
    unfinished = archive.with_suffix(".part")
    with tarfile.open(unfinished, "w:xz") as members:
        for name, key, data in files:
            member = tarfile.TarInfo(f"{key}/{name}")
            member.size = len(data)
            members.addfile(member, io.BytesIO(data))
    unfinished.replace(archive)
