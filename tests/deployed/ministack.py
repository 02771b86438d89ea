"""MiniStack on loopback with IAM enforced, and the project's templates deployed to it."""

import base64
import json
import os
import shutil
import signal
import socket
import subprocess
from contextlib import contextmanager

import boto3

from tests.stack import eventually

ACCOUNT = "000000000000"
ROOT_KEYS = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test"}
# MiniStack's CloudFormation lacks these types.
UNKNOWN_TYPES = ("AWS::Cognito::UserPoolUser", "AWS::IAM::OIDCProvider")


class MiniStack:
    def __init__(self, port, folder):
        self.url, self.folder = f"http://127.0.0.1:{port}", folder
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "AWS_ENDPOINT_URL": self.url,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def client(self, service, keys=ROOT_KEYS):
        credentials = {name.lower(): value for name, value in keys.items()}
        return boto3.client(service, "us-east-1", endpoint_url=self.url, **credentials)

    def upload_code(self, built):
        self.client("s3").create_bucket(Bucket="code")
        for name, folder in {"functions": "ApiFunction", "layer": "Layer"}.items():
            archive = shutil.make_archive(self.folder / name, "zip", built / folder)
            self.client("s3").upload_file(archive, "code", f"{name}.zip")

    def deploy(self, name, template, **parameters):
        """Gives the stack's outputs."""
        cloudformation = self.client("cloudformation")
        cloudformation.create_stack(
            StackName=name,
            TemplateBody=json.dumps(_for_ministack(template)),
            Parameters=[{"ParameterKey": key, "ParameterValue": value} for key, value in parameters.items()],
            Capabilities=["CAPABILITY_IAM"],
        )

        def finished():
            (stack,) = cloudformation.describe_stacks(StackName=name)["Stacks"]
            return not stack["StackStatus"].endswith("IN_PROGRESS") and stack

        stack = eventually(finished)
        events = cloudformation.describe_stack_events(StackName=name)["StackEvents"]
        assert stack["StackStatus"] == "CREATE_COMPLETE", [
            each for each in events if "FAILED" in each["ResourceStatus"]
        ]
        return {output["OutputKey"]: output["OutputValue"] for output in stack["Outputs"]}

    def assume(self, role, issuer, subject):
        """The credentials of a CI job whose OIDC token has this subject. MiniStack checks no signature."""
        claims = {"iss": issuer, "sub": subject, "aud": "sts.amazonaws.com", "exp": 2**32}
        parts = (base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in ({}, claims, ""))
        reply = self.client("sts").assume_role_with_web_identity(
            RoleArn=role, RoleSessionName="ci", WebIdentityToken=".".join(parts)
        )
        names = {
            "AccessKeyId": "ACCESS_KEY_ID",
            "SecretAccessKey": "SECRET_ACCESS_KEY",
            "SessionToken": "SESSION_TOKEN",
        }
        return {f"AWS_{variable}": reply["Credentials"][name] for name, variable in names.items()}


def _for_ministack(template):
    """Drops only what cannot work there: unknown types, and the refusal of plain HTTP."""
    resources = {name: each for name, each in template["Resources"].items() if each["Type"] not in UNKNOWN_TYPES}
    for name, resource in list(resources.items()):
        if document := resource.get("Properties", {}).get("PolicyDocument"):
            document["Statement"] = [each for each in document["Statement"] if each.get("Sid") != "TlsOnly"]
            if not document["Statement"]:
                del resources[name]
    return template | {"Resources": resources}


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running_ministack(programs, folder):
    port = _free_port()
    ministack = MiniStack(port, folder)
    settings = {
        "AUTH": "true",
        "GATEWAY_PORT": str(port),
        "BIND_HOST": "127.0.0.1",
        "SFTP_ENABLED": "0",
        "IOT_MTLS_ENABLED": "0",
        "TMPDIR": str(folder),
        "S3_DATA_DIR": str(folder / "s3"),
        # It would otherwise tidy up the machine's containers.
        "DOCKER_HOST": f"unix://{folder}/no-docker",
    }
    with (folder / "ministack.log").open("w") as log:
        options = {"cwd": folder, "env": ministack.env | settings, "stdout": log, "stderr": log}
        process = subprocess.Popen([programs / "ministack"], start_new_session=True, **options)
    try:
        eventually(lambda: _answers(port) or process.poll() is not None)
        assert process.poll() is None, (folder / "ministack.log").read_text()
        yield ministack
    finally:
        # The functions' workers are its children.
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
