"""What we refuse to read. Each limit is several times what a project of 5,000 models needs."""

from collections.abc import Iterator
from contextlib import contextmanager

from ropagate.errors import UnusableInput

MEGABYTE = 1_000_000

MAX_FILE_BYTES = 400 * MEGABYTE
MAX_FOLDER_BYTES = 1000 * MEGABYTE
# Size alone does not bound memory: `[],` takes three bytes in a file and sixty once parsed.
MAX_JSON_VALUES = 12_000_000
MAX_NESTING = 64
MAX_NODES = 200_000


def check_size(size: int, name: str) -> None:
    if size > MAX_FILE_BYTES:
        raise UnusableInput(
            f"{name} holds more than the limit of {MAX_FILE_BYTES // MEGABYTE} MB.",
            "Check that it is the file you meant; if it is, split the dbt project.",
        )


@contextmanager
def memory_for(name: str) -> Iterator[None]:
    """A file within the limits may still be too much for a small machine."""
    try:
        yield
    except MemoryError:
        raise UnusableInput(
            f"There is not enough memory to read {name}.", "Allow about five times its unpacked size."
        ) from None
