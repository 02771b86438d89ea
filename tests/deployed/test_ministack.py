"""The built template on MiniStack, where each function and each CI job has only what its role allows."""

import base64
import hashlib
import json
import subprocess
import sys
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest
import urllib3
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from botocore.exceptions import ClientError

from ropagate.cli.client.login.callback import REDIRECT_URI
from tests.deployed.ministack import MiniStack, running_ministack
from tests.deployed.tools import ROOT
from tests.stack import eventually, take_messages

pytestmark = pytest.mark.deployed

EXAMPLE = ROOT / "shared/ropagate/local/example"
GITHUB, REPOSITORY = "https://token.actions.githubusercontent.com", "repo:example@1/shop@2"
GITLAB, GITLAB_BRANCH = "https://gitlab.example.org", "project_path:example/shop:ref_type:branch:ref:"


@dataclass
class Deployment:
    aws: MiniStack
    outputs: dict
    roles: dict
    webhook_calls: list

    @property
    def api(self):
        """MiniStack's other address for it needs a name server."""
        return f"{self.aws.url}/_aws/execute-api/{self.outputs['ApiArn'].rpartition(':')[2]}"

    def job(self, role):
        subject = "pull_request" if role == "PullRequest" else "ref:refs/heads/main"
        return self.aws.assume(self.roles["github"][f"{role}RoleArn"], GITHUB, f"{REPOSITORY}:{subject}")

    def ropagate(self, credentials, *arguments):
        env = self.aws.env | {"ROPAGATE_API_URL": self.api} | credentials
        command = [sys.executable, "-m", "ropagate", *arguments]
        return subprocess.run(command, cwd=self.aws.folder, env=env, capture_output=True, text=True)

    def upload(self, role, target, branch, revision):
        commit = ("--project", "shop", "--branch", branch, "--revision", revision, "--author", "dev@example.org")
        return self.ropagate(self.job(role), "upload", EXAMPLE / target, *commit, "--wait", "--timeout", "90")

    def signed(self, keys, method, path):
        request = AWSRequest(method, self.api + path)
        SigV4Auth(Credentials(*keys.values()), "execute-api", "us-east-1").add_auth(request)
        return urllib3.request(method, request.url, headers=dict(request.headers), retries=False, timeout=60)

    def sign_in(self, email, group):
        """The code flow with PKCE, as `ropagate login` and a browser go through it."""
        cognito, user = self.aws.client("cognito-idp"), {"UserPoolId": self.outputs["UserPoolId"], "Username": email}
        attributes = [{"Name": "email", "Value": email}, {"Name": "email_verified", "Value": "true"}]
        cognito.admin_create_user(**user, UserAttributes=attributes, MessageAction="SUPPRESS")
        cognito.admin_set_user_password(**user, Password="A-test-password-1", Permanent=True)
        if group:
            cognito.admin_add_user_to_group(**user, GroupName=group)
        config = urllib3.request("GET", f"{self.api}/config.json", timeout=60).json()
        client, verifier = {"client_id": config["client_id"], "redirect_uri": REDIRECT_URI}, "v" * 64
        challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).decode().rstrip("=")
        form = client | {"username": email, "password": "A-test-password-1", "scope": config["scope"]}
        form |= {"response_type": "code", "code_challenge": challenge, "code_challenge_method": "S256"}
        (code,) = parse_qs(urlsplit(self._post("/login", form).headers["Location"]).query)["code"]
        grant = client | {"grant_type": "authorization_code", "code": code, "code_verifier": verifier}
        return {"ROPAGATE_TOKEN": self._post("/oauth2/token", grant).json()["id_token"]}

    def _post(self, path, form):
        with urllib3.PoolManager() as pool:
            return pool.request("POST", self.aws.url + path, fields=form, encode_multipart=False, redirect=False)


@pytest.fixture(scope="module")
def webhook():
    calls = []

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            calls.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/", calls
        server.shutdown()


@pytest.fixture(scope="module")
def deployed(ministack_tools, translate, built, webhook, tmp_path_factory):
    with running_ministack(ministack_tools, tmp_path_factory.mktemp("ministack")) as aws:
        aws.upload_code(built)
        secret = json.dumps({"url": webhook[0], "secret": "a-signing-key-for-tests"})
        arn = aws.client("secretsmanager").create_secret(Name="webhook", SecretString=secret)["ARN"]
        outputs = aws.deploy(
            "ropagate", translate("template.yaml"), AdminEmail="admin@example.org", WebhookSecretArn=arn
        )
        aws.deploy("shop", translate("infra/aws/policies.yaml"), Project="shop")
        shared = {"PoliciesStack": "shop", "CreateProvider": "false"}
        gitlab = {"Host": "gitlab.example.org", "ProjectPath": "example/shop"}
        roles = {
            "github": aws.deploy("github", translate("infra/aws/github.yaml"), Subject=REPOSITORY, **shared),
            "gitlab": aws.deploy("gitlab", translate("infra/aws/gitlab.yaml"), **gitlab, **shared),
        }
        yield Deployment(aws, outputs, roles, webhook[1])


def ends_with(exit_code, done):
    assert done.returncode == exit_code, done.stdout + done.stderr
    return done.stdout


def test_a_change_goes_from_upload_through_notification_and_approval_into_the_baseline(deployed):
    ends_with(0, deployed.upload("DefaultBranch", "before", "main", "r1"))
    ends_with(1, deployed.upload("PullRequest", "after", "emails", "r2"))

    (task,) = eventually(lambda: take_messages(deployed.aws.client("sqs"), deployed.outputs["QueueUrl"]))
    assert task["type"] == "review.requested"
    assert eventually(lambda: deployed.webhook_calls) == [task]

    approval = ("approve", task["review_id"], "--reason", "Subscribers agreed")
    ends_with(2, deployed.ropagate(deployed.sign_in("viewer@example.org", "viewer"), *approval))
    reviewer = deployed.sign_in("dpo@example.org", "reviewer")
    ends_with(0, deployed.ropagate(reviewer, *approval))
    ends_with(0, deployed.upload("PullRequest", "after", "emails", "r2"))
    ends_with(0, deployed.upload("DefaultBranch", "after", "main", "r3"))

    baseline = deployed.signed(deployed.job("PullRequest"), "GET", "/ci/projects/shop/baseline").json()
    assert baseline["commit"]["revision"] == "r3"
    assert "dpo@example.org" in ends_with(0, deployed.ropagate(reviewer, "audit", "export", "--project", "shop"))
    assert "newsletter" in ends_with(0, deployed.ropagate(reviewer, "record", "--project", "shop", "--format", "csv"))


def test_the_first_admin_needs_no_group(deployed):
    token = deployed.sign_in("admin@example.org", group=None)["ROPAGATE_TOKEN"]

    me = urllib3.request("GET", f"{deployed.api}/api/me", headers={"Authorization": f"Bearer {token}"}).json()

    assert me == {"name": "admin@example.org", "role": "admin"}


def test_the_sweeper_runs_under_its_role(deployed):
    functions = deployed.aws.client("lambda")
    (name,) = (each["FunctionName"] for each in functions.list_functions()["Functions"] if "sweeper" in each["Handler"])

    reply = functions.invoke(FunctionName=name, Payload=b"{}")

    assert "FunctionError" not in reply, reply["Payload"].read()


@pytest.mark.parametrize(
    ("method", "path", "statuses"),
    [
        ("GET", "/ci/projects/shop/settings", [200]),
        ("GET", "/ci/projects/other/settings", [403]),
        ("GET", "/ci/projects/shop2/settings", [403]),
        ("GET", "/api/projects", [401]),
        ("POST", "/api/reviews/any/decisions", [401]),
        ("POST", "/ci/projects/shop/answers", [403, 404]),
    ],
)
def test_a_pull_requests_role_reads_its_own_project_and_decides_nothing(deployed, method, path, statuses):
    assert deployed.signed(deployed.job("PullRequest"), method, path).status in statuses


@pytest.mark.parametrize("key", ["incoming/shop/default/x/a", "incoming/other/branch/x/a", "archive/shop/a"])
def test_a_pull_requests_role_writes_only_its_projects_branch_builds(deployed, key):
    s3, bucket = deployed.aws.client("s3", deployed.job("PullRequest")), deployed.outputs["BucketName"]
    s3.put_object(Bucket=bucket, Key="incoming/shop/branch/x/a", Body=b"")

    with pytest.raises(ClientError, match="AccessDenied"):
        s3.put_object(Bucket=bucket, Key=key, Body=b"")
    with pytest.raises(ClientError, match="AccessDenied"):
        s3.get_object(Bucket=bucket, Key="incoming/shop/branch/x/a")


def test_a_pull_request_that_calls_itself_main_is_told_why_it_cannot_upload(deployed):
    done = deployed.upload("PullRequest", "after", "main", "r9")

    assert (done.returncode, "AccessDenied" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("host", "issuer", "subject", "allowed"),
    [
        ("github", GITHUB, f"{REPOSITORY}:pull_request", ["PullRequest"]),
        ("github", GITHUB, f"{REPOSITORY}:ref:refs/heads/main-2", ["PullRequest"]),
        ("github", GITHUB, f"{REPOSITORY}:ref:refs/heads/main", ["PullRequest", "DefaultBranch"]),
        ("github", GITHUB, f"{REPOSITORY}:ref:refs/tags/main", []),
        ("github", GITHUB, f"{REPOSITORY}0:ref:refs/heads/main", []),
        ("gitlab", GITLAB, f"{GITLAB_BRANCH}emails", ["PullRequest"]),
        ("gitlab", GITLAB, f"{GITLAB_BRANCH}main", ["PullRequest", "DefaultBranch"]),
        ("gitlab", GITLAB, "project_path:example/other:ref_type:branch:ref:main", []),
    ],
)
def test_only_the_default_branchs_jobs_get_its_role(deployed, host, issuer, subject, allowed):
    def may_assume(role):
        try:
            return deployed.aws.assume(deployed.roles[host][f"{role}RoleArn"], issuer, subject)
        except ClientError as error:
            assert error.response["Error"]["Code"] == "AccessDenied"

    assert [role for role in ("PullRequest", "DefaultBranch") if may_assume(role)] == allowed
