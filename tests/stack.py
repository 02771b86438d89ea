"""The local stack for tests. Import a fixture by name: `from tests.stack import stack  # noqa: F401`.

A process runs one stack at a time, and a fresh one is cheap. While it is open, os.environ points at it, so
commands run by CliRunner or in a subprocess find it.
"""

import json
import os
import shlex
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
import urllib3

from ropagate.local.environment import isolated
from ropagate.local.stack import LocalStack


@pytest.fixture
def stack():
    """Only the API answers by itself; `stack.drain()` runs the other functions."""
    with LocalStack(pump=False) as running:
        yield running


@pytest.fixture
def live_stack():
    """Functions run in the background, as commands that wait need."""
    with LocalStack() as running:
        yield running


def call(stack, method, path, *, token=None, headers=None, **options):
    """An HTTP request to the API, by default as the local reviewer. `token=""` sends none."""
    token = stack.token if token is None else token
    headers = {**({"Authorization": f"Bearer {token}"} if token else {}), **(headers or {})}
    return urllib3.request(method, stack.url + path, headers=headers, retries=False, timeout=60, **options)


def take_messages(sqs, queue_url):
    """Reads and deletes all that a queue holds, as a plain consumer would."""
    bodies = []
    while messages := sqs.receive_message(QueueUrl=queue_url, MaxNumberOfMessages=10).get("Messages"):
        for message in messages:
            bodies.append(json.loads(message["Body"]))
            sqs.delete_message(QueueUrl=queue_url, ReceiptHandle=message["ReceiptHandle"])
    return bodies


def eventually(look, seconds=120):
    """What `look` returns, once it is true. The limit only keeps a fault from hanging the suite."""
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


def read_env_file(path):
    return dict(shlex.split(line)[0].split("=", 1) for line in path.read_text().splitlines())


@contextmanager
def local_process(folder, *options, env=None):
    """`ropagate local` as users run it. Gives the process, and its env file's variables."""
    env_file = folder / "stack.env"
    env_file.unlink(missing_ok=True)
    command = [sys.executable, "-m", "ropagate", "local", "--port", "0", "--env-file", env_file, *options]
    with (folder / "stack.log").open("w") as log:
        process = subprocess.Popen(command, cwd=folder, env=env or isolated(os.environ, {}), stdout=log, stderr=log)
    try:
        eventually(lambda: env_file.exists() or process.poll() is not None)
        assert process.poll() is None, (folder / "stack.log").read_text()
        yield process, read_env_file(env_file)
    finally:
        process.kill()
        process.wait()
