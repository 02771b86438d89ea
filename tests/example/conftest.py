import pytest

from tests.example.recordings import read_recordings


@pytest.fixture(scope="session")
def recordings():
    return read_recordings()
