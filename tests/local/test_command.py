"""`ropagate local` as a process."""

import os
import signal
import socket
import stat
import subprocess
import sys

import boto3
import pytest
import urllib3

from ropagate.errors import UnusableInput
from ropagate.local.credentials import Credentials, User
from ropagate.local.environment import client_variables, write_env_file
from ropagate.local.stack import LocalStack
from tests.projects import ropagate
from tests.stack import call, eventually, local_process

CONSUMER = (
    "import boto3, os; print(boto3.client('sqs').get_queue_attributes(QueueUrl=os.environ['ROPAGATE_QUEUE_URL']))"
)


@pytest.fixture
def trap():
    """A port on which nothing may knock."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        with pytest.raises(BlockingIOError):
            listener.accept()


def users_own(trap):
    """Settings that lead a careless client to the trap."""
    elsewhere = ("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_SQS", "AWS_ENDPOINT_URL_DYNAMODB", "http_proxy", "HTTP_PROXY")
    keys = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "ROPAGATE_TABLE", "ROPAGATE_OIDC_ISSUER")
    return dict.fromkeys(elsewhere, trap) | dict.fromkeys(keys, "the-users-own") | {"AWS_REGION": "eu-west-1"}


def test_it_announces_itself_serves_a_sourced_shell_and_stops_cleanly(tmp_path, trap):
    user = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "ROPAGATE_DEFAULT_BRANCH": "trunk"} | users_own(trap)
    with local_process(tmp_path, env=user) as (process, env):
        assert stat.S_IMODE((tmp_path / "stack.env").stat().st_mode) == 0o600
        script = 'set -a; . ./stack.env; exec "$0" -c "$1"'
        subprocess.run(["sh", "-c", script, sys.executable, CONSUMER], cwd=tmp_path, env=user, check=True)
        headers = {"Authorization": f"Bearer {env['ROPAGATE_TOKEN']}"}
        settings = urllib3.request("GET", f"{env['ROPAGATE_API_URL']}/api/projects/p/settings", headers=headers).json()
        assert (settings["default_branch"], settings["bucket"]) == ("trunk", env["ROPAGATE_BUCKET"])
        eventually(lambda: "?token=" in (tmp_path / "stack.log").read_text())

        process.send_signal(signal.SIGTERM)

        assert process.wait() == 0
    said = (tmp_path / "stack.log").read_text()
    assert "forgets" in said
    assert f"{env['ROPAGATE_API_URL']}/#/?token={env['ROPAGATE_TOKEN']}" in said
    assert "Traceback" not in said
    assert not (tmp_path / "stack.env").exists()


def test_handlers_never_see_the_users_profile_credentials_or_proxies_and_these_come_back(monkeypatch, trap):
    for name, value in (users_own(trap) | {"AWS_PROFILE": "production"}).items():
        monkeypatch.setenv(name, value)
    before = dict(os.environ)

    with LocalStack(pump=False) as stack:
        assert call(stack, "GET", "/api/projects").json()["items"] == []
        assert call(stack, "GET", "/config.json").json() == {"auth": "token"}
        assert boto3.Session().get_credentials().access_key == stack.env["AWS_ACCESS_KEY_ID"]
        assert not {"the-users-own", "production", trap} & set(os.environ.values())

    assert dict(os.environ) == before


@pytest.mark.parametrize(
    ("user", "expected"),
    [
        ({}, "127.0.0.1,localhost"),
        ({"NO_PROXY": ".example.org, localhost"}, ".example.org,localhost,127.0.0.1"),
        ({"no_proxy": "*"}, "*"),
    ],
)
def test_the_env_file_adds_to_the_hosts_that_skip_the_proxy(user, expected):
    assert client_variables("", Credentials("secret"), user)["NO_PROXY"] == expected


def test_a_taken_port_is_a_clear_error_that_leaves_the_other_stacks_env_file(tmp_path):
    (tmp_path / "env").write_text("A=b\n")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = ropagate("local", "--port", port, "--env-file", tmp_path / "env")

    assert (result.exit_code, f"Port {port} is already in use" in result.stderr) == (2, True)
    assert (tmp_path / "env").read_text() == "A=b\n"


def test_an_env_file_that_cannot_be_written_is_a_clear_error(tmp_path):
    (tmp_path / "file").touch()
    os.mkfifo(tmp_path / "pipe")

    with pytest.raises(UnusableInput, match="Cannot write"):
        write_env_file(tmp_path / "file/env", {})
    with pytest.raises(UnusableInput, match="not a regular file"):
        write_env_file(tmp_path / "pipe", {})


def test_each_named_user_gets_a_link_and_a_token_that_ends_with_their_role(tmp_path):
    users = ("--user", "Ann@example.org", "--user", "dpo@example.org:viewer")
    with local_process(tmp_path, "--data-dir", "data", *users) as (_, env):
        ann, dpo = env["ROPAGATE_TOKEN_ANN_EXAMPLE_ORG"], env["ROPAGATE_TOKEN_DPO_EXAMPLE_ORG"]
        link = f"dpo@example.org (viewer): {env['ROPAGATE_API_URL']}/#/?token={dpo}"
        eventually(lambda: link in (tmp_path / "stack.log").read_text())

    later = [User("ann@example.org", ("reviewer",)), User("dpo@example.org", ("admin",))]
    with LocalStack(data_dir=tmp_path / "data", pump=False, users=later) as stack:
        assert call(stack, "GET", "/api/me", token=ann).json() == {"name": "ann@example.org", "role": "reviewer"}
        assert call(stack, "GET", "/api/me", token=dpo).status == 401


@pytest.mark.parametrize("users", [["ann"], ["ann@example.org:boss"], ["ann@example.org", "ann@example.org:admin"]])
def test_a_user_who_cannot_be_told_is_refused(users):
    result = ropagate("local", *(f"--user={user}" for user in users))
    assert (result.exit_code, "--user" in result.stderr) == (2, True)
