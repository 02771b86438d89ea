"""Real dbt output with a salt, a token, a variable and a row value in an error goes everywhere. They go nowhere."""

import gzip
import io
import logging
import time
import zipfile
from types import SimpleNamespace

import click
import pytest

from ropagate.aws.telemetry import logger
from ropagate.aws.wiring import wiring
from ropagate.cli.client import retry
from ropagate.cli.main import main
from tests.artifacts.recorded import PLANTED, as_files, recorded, write
from tests.caches import unpacked
from tests.mock_server import MockServer
from tests.projects import ropagate
from tests.service.driver import OBLIGATIONS
from tests.stack import take_messages

FLAGS = [word for name, value in OBLIGATIONS.items() for word in ("--" + name.replace("_", "-"), value)]


def artifacts(change_sql=str):
    found = recorded("generate") | recorded("freshness") | recorded("build")
    node = found["manifest.json"]["nodes"]["model.shop.customers"]
    node["compiled_code"], node["raw_code"] = change_sql(node["compiled_code"]), change_sql(node["raw_code"])
    return found


def before():
    return artifacts(lambda sql: sql.replace("md5(email", "md5(id"))


def unparsable():
    return artifacts(lambda sql: sql.replace("md5(email", "md5(( from email"))


def invalid():
    found = artifacts()
    found["manifest.json"]["nodes"]["model.shop.customers"]["depends_on"] = " ".join(PLANTED)
    return found


def leaks(places):
    def plain(data):
        if not isinstance(data, bytes):
            return str(data)
        if data.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(data)) as workbook:
                return str([workbook.read(name) for name in workbook.namelist()])
        return str(gzip.decompress(data) if data.startswith(b"\x1f\x8b") else unpacked(data))

    return [(place, secret) for place, data in places.items() for secret in PLANTED if secret in plain(data)]


def in_every_format(name, *arguments, folder):
    options = {each.name: each for each in main.get_command(click.Context(main), name).params}
    outputs = {}
    for choice in options["output_format"].type.choices:
        file = folder / f"{name}.{choice}"
        result = ropagate(name, *arguments, "--format", choice, *(["--output", file] if choice == "xlsx" else []))
        assert "Usage:" not in result.stderr
        outputs[name, choice, *arguments] = file.read_bytes() if file.exists() else result.output
    return outputs


def test_the_recording_holds_every_secret():
    assert {secret for _, secret in leaks(as_files(artifacts()))} == set(PLANTED)


@pytest.mark.parametrize(("head", "shows"), [(artifacts, "MD5"), (unparsable, "assumed"), (invalid, "depends_on")])
def test_no_command_prints_or_writes_a_secret(tmp_path, monkeypatch, caplog, head, shows):
    monkeypatch.setenv("ROPAGATE_CACHE_DIR", str(tmp_path / "cache"))
    base, target = write(before(), tmp_path / "base"), write(head(), tmp_path / "project" / "target")
    inputs, seen = set(tmp_path.rglob("*")), {}
    for command in (
        *([name, target] for name in ("validate", "trace", "evidence", "suggest", "record")),
        ["explain", "customers.email_hash", target],
        ["where", target, "--category", "email"],
        ["where", target, "--table", "customers"],
        ["check", target, "--base", base],
    ):
        seen |= in_every_format(*command, folder=tmp_path)
    seen["accept"] = ropagate("accept", target, "--base", base, "--reason", "Why", "--reviewer", "dpo", *FLAGS).output
    seen["init"] = ropagate("init", target).output
    seen |= {path: path.read_bytes() for path in set(tmp_path.rglob("*")) - inputs if path.is_file()}
    assert shows.lower() in str(seen).lower()
    assert leaks(seen | {"log": caplog.text}) == []


def test_the_service_keeps_secrets_to_the_uploads_and_the_ingests_own_states(empty, tmp_path, monkeypatch, caplog):
    service, stack, seen = empty, empty.stack, {}
    monkeypatch.setattr(retry, "time", SimpleNamespace(monotonic=time.monotonic, sleep=lambda _: stack.drain()))
    caplog.set_level(logging.DEBUG, logger.name)
    with MockServer() as slack:
        secret = stack.client("secretsmanager").create_secret(Name="slack", SecretString=slack.url)
        monkeypatch.setenv("ROPAGATE_SLACK_SECRET", secret["ARN"])
        # Plain uploads, which nothing has scrubbed.
        files = as_files(artifacts())
        truncated = files | {"manifest.json": files["manifest.json"].partition(b"planted-salt")[0] + b"planted-salt"}
        builds = [service.main(each, revision="r1") for each in (as_files(before()), truncated, as_files(invalid()))]
        builds += [service.push(as_files(unparsable())), service.main(files)]
        assert [each["status"] for each in builds] == ["passed", *["rejected"] * 2, *["review_required"] * 2]
        target, review = write(artifacts(), tmp_path / "target"), builds[-1]["review_id"]
        for command in (
            ["upload", target, "--project", "shop", "--branch", "feature", "--merge-base", "r1", "--wait"],
            ["reviews", review],
            ["record", "--project", "shop"],
            ["where", "--project", "shop", "--table", "customers"],
        ):
            seen |= in_every_format(*command, folder=tmp_path)
        assert ropagate("approve", review, "--reason", "Why", *FLAGS).exit_code == 0
        stack.drain()
    seen["slack"] = [each.body for each in slack.requests]
    seen["queue"] = take_messages(stack.client("sqs"), stack.env["ROPAGATE_QUEUE_URL"])
    seen["table"] = stack.client("dynamodb").scan(TableName=stack.env["ROPAGATE_TABLE"])["Items"]
    seen["log"] = [vars(record) for record in caplog.records]
    assert [place for place, output in seen.items() if not output] == []
    assert leaks(seen | every_reply(service, builds)) == []
    objects = {key: wiring().bucket.get(key) for key in service.objects()}
    assert {key.partition("/")[0] for key in objects} == {"incoming", "state", "archive", "cache", "exports"}
    # A state holds SQL: the salt, and the hook that inserts the row.
    kept = {(key.partition("/")[0], secret) for key, secret in leaks(objects) if not key.startswith("incoming/")}
    assert kept == {("state", "planted-salt"), ("state", "planted-row-value")}


def every_reply(service, builds):
    routes = [path for path, methods in service.get("/openapi.json")["paths"].items() if "get" in methods]
    paths = {
        route.format(project="shop", build=build["build"], review_id=build["review_id"], export_id="none")
        for route in routes
        for build in builds
        if route.startswith("/api/")
    }
    return {path: service.fetch(path, category="email").data for path in paths}
