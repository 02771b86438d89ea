"""The analyser's version follows from its code, so that no change to it can meet an older one's cache."""

import hashlib
from pathlib import Path

from ropagate import __version__

_ANALYSER = ("digest.py", "graph.py", "artifacts/**/*.py", "lineage/**/*.py", "privacy/**/*.py", "review/**/*.py")


def version_of(package: Path) -> str:
    code = hashlib.sha256()
    for path in sorted(path for pattern in _ANALYSER for path in package.glob(pattern)):
        code.update(hashlib.sha256(path.read_bytes()).digest())
    return f"{__version__}+{code.hexdigest()[:12]}"


ANALYSER_VERSION = version_of(Path(__file__).parents[1])
