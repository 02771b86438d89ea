"""What we refuse to read. Each limit is several times what a project of 5,000 models needs."""

from ropagate.errors import UnusableInput

MEGABYTE = 1_000_000

MAX_FILE_BYTES = 400 * MEGABYTE
MAX_FOLDER_BYTES = 1000 * MEGABYTE
# Size alone does not bound memory: `[],` takes three bytes in a file and sixty once parsed.
MAX_JSON_VALUES = 20_000_000
MAX_NESTING = 64
MAX_NODES = 200_000


def check_size(size: int, name: str) -> None:
    if size > MAX_FILE_BYTES:
        raise UnusableInput(
            f"{name} holds more than the limit of {MAX_FILE_BYTES // MEGABYTE} MB.",
            "Check that it is the file you meant; if it is, split the dbt project.",
        )
