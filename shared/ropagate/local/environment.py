"""The variables that point boto3 and the commands at a local stack, and away from real AWS."""

import os
import re
import shlex
import tempfile
from collections.abc import Mapping
from pathlib import Path

from ropagate.errors import UnusableInput
from ropagate.local.credentials import Credentials
from ropagate.local.template import REGION

_FOREIGN = re.compile(r"(AWS|BOTO|MOTO|POWERTOOLS|ROPAGATE)_.*|.*_PROXY", re.IGNORECASE)


def client_variables(url: str, credentials: Credentials, user: Mapping[str, str]) -> dict[str, str]:
    """Each overrides what the user's shell may hold, so that sourcing them leaves nothing real in effect."""
    listed = re.split(r"[,\s]+", user.get("no_proxy") or user.get("NO_PROXY", ""))
    direct = ",".join(dict.fromkeys(host for host in (*listed, "127.0.0.1", "localhost") if host not in ("", "*")))
    no_proxy = "*" if listed == ["*"] else direct
    return {
        "ROPAGATE_API_URL": url,
        "ROPAGATE_TOKEN": credentials.token,
        **{each.token_variable: credentials.token_of(each) for each in credentials.users},
        "AWS_ENDPOINT_URL": url,
        "AWS_ENDPOINT_URL_S3": url,
        "AWS_ENDPOINT_URL_SQS": url,
        "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS": "false",
        "AWS_ACCESS_KEY_ID": credentials.access_key,
        "AWS_SECRET_ACCESS_KEY": "local",
        "AWS_SESSION_TOKEN": "local",
        "AWS_REGION": REGION,
        "AWS_DEFAULT_REGION": REGION,
        "AWS_EC2_METADATA_DISABLED": "true",
        "NO_PROXY": no_proxy,
        "no_proxy": no_proxy,
    }


def isolated(user: Mapping[str, str], stack: Mapping[str, str]) -> dict[str, str]:
    """The user's environment without their credentials, profiles and proxies, and with the stack's."""
    return {
        **{name: value for name, value in user.items() if not _FOREIGN.fullmatch(name)},
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "BOTO_CONFIG": os.devnull,
        "POWERTOOLS_LOG_LEVEL": "WARNING",
        "POWERTOOLS_METRICS_DISABLED": "true",
        **stack,
    }


def replace_environment(variables: Mapping[str, str]) -> None:
    for name in os.environ.keys() - variables.keys():
        del os.environ[name]
    os.environ.update(variables)


def write_env_file(path: Path, variables: Mapping[str, str]) -> None:
    """A reader sees all of the file or none, and only its owner may read it."""
    if path.exists() and not path.is_file():
        raise UnusableInput(f"{path} is not a regular file.", "Name a file with --env-file.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".ropagate-") as folder:
            draft = Path(folder, "env")
            draft.touch(mode=0o600)
            draft.write_text(env_text(variables), encoding="utf-8", newline="\n")
            draft.replace(path)
    except OSError as error:
        raise UnusableInput(f"Cannot write {path}: {error.strerror}.", "Name another with --env-file.") from None


def env_text(variables: Mapping[str, str]) -> str:
    return "".join(f"{name}={shlex.quote(value)}\n" for name, value in variables.items())
