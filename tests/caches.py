"""Opens up a cached blob, so that a search for secrets is not blind to what is compressed."""

import re
import zlib
from contextlib import suppress


def unpacked(blob):
    """The blob, and every zlib stream anywhere in it."""
    parts = [blob]
    for start in re.finditer(rb"\x78", blob):
        with suppress(zlib.error):
            parts.append(zlib.decompressobj().decompress(blob[start.start() :]))
    return b"".join(parts)
