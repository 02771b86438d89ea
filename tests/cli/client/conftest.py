import os
from functools import cache

import botocore.session
import pytest

from ropagate.cli.client import retry
from ropagate.local.stack import LocalStack

# Reading AWS's service models again would be most of each command's time.
_shared_loader = cache(botocore.session.create_loader)


@pytest.fixture(autouse=True)
def bare_environment(monkeypatch, tmp_path):
    """These tests may themselves run in CI, or for a developer who is signed in."""
    for name in list(os.environ):
        if name.startswith(("GITHUB_", "GITLAB_", "CI_", "ROPAGATE_", "DBT_CLOUD_", "AWS_")):
            monkeypatch.delenv(name)
    monkeypatch.setattr(botocore.session, "create_loader", _shared_loader)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("XDG_CONFIG_HOME", "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / "home" / name.lower()))


@pytest.fixture
def setenv(monkeypatch):
    def set_all(**values):
        for name, value in values.items():
            monkeypatch.setenv(name, str(value))

    return set_all


class Clock:
    def __init__(self):
        self.now = 0.0
        self.while_asleep = lambda: None

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds
        assert self.now < 60, "the command line keeps waiting for something that will not come"
        self.while_asleep()


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """Time that passes only while the command line waits."""
    clock = Clock()
    monkeypatch.setattr(retry, "time", clock)
    return clock


@pytest.fixture
def stack(bare_environment, clock):
    """The service does its work whenever the command line waits for it."""
    with LocalStack(pump=False) as running:
        clock.while_asleep = running.drain
        yield running
