import pytest

from tests.organisation.recordings import EDITS, NAMES, write


@pytest.fixture
def targets(tmp_path, monkeypatch):
    """The working folder has each recording as a TARGET, under its key."""
    for key in (*NAMES, *EDITS):
        write(key, tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path
