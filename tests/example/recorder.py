"""Runs in dbt's environment."""

import tempfile
from pathlib import Path

from tests.example.story import record_story

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        record_story(Path(scratch))
