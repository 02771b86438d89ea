import base64
import json

import pytest

from ropagate.aws.api.callers import person_in
from ropagate.aws.settings import Settings
from ropagate.service.errors import Forbidden

SETTINGS = Settings(oidc_issuer="https://sso.example.org", oidc_groups_claim="groups")


def token(groups, sub="1"):
    claims = json.dumps({"sub": sub, "email": "a@example.org", "groups": groups})
    return f"e30.{base64.urlsafe_b64encode(claims.encode()).decode().rstrip('=')}.c2ln"


def role(header, flattened):
    claims = {"sub": "1", "email": "a@example.org", "groups": flattened}
    event = {"headers": {"authorization": header}, "requestContext": {"authorizer": {"jwt": {"claims": claims}}}}
    try:
        return person_in(event, SETTINGS).role
    except Forbidden:
        return None


@pytest.mark.parametrize(
    ("groups", "expected"),
    [
        (["Salesforce Admin"], None),
        (["Salesforce Admin", "viewer"], "viewer"),
        (["sales,admin", "[admin]", "Code Reviewer"], None),
        ("Salesforce Admin", None),
        ("reviewer", "reviewer"),
        (["Données", "Admin"], "admin"),
    ],
)
@pytest.mark.parametrize("scheme", ["Bearer ", "bearer ", ""])
def test_a_group_counts_only_by_its_whole_name(groups, expected, scheme):
    flattened = groups if isinstance(groups, str) else f"[{' '.join(groups)}]"
    assert role(scheme + token(groups), flattened) == expected


@pytest.mark.parametrize(
    "header", ["", "Bearer a.b.c", token(["admin"], sub="2"), f"Bearer {token([])},Bearer {token(['admin'])}"]
)
def test_a_header_that_is_not_the_verified_token_gives_no_role(header):
    assert role(header, "[Salesforce Admin]") is None
