"""Who is calling. API Gateway has checked the token or signature; this reads what it found."""

import base64
import json
import re
from collections.abc import Mapping
from typing import Any

from ropagate.aws.settings import Settings
from ropagate.errors import RopagateError
from ropagate.service.errors import Forbidden
from ropagate.service.schemas.common import Person, Role

_JWT = re.compile(r"(?:bearer +)?[\w=-]+\.([\w=-]+)\.[\w=-]*", re.IGNORECASE | re.ASCII)


class NotSignedIn(RopagateError):
    def __init__(self) -> None:
        super().__init__("The request names no caller.", "Sign in, or sign it with an AWS role.")


def person_in(event: Mapping[str, Any], settings: Settings) -> Person:
    claims = _authorizer(event, "jwt").get("claims") or {}
    # An address that its owner has not proved could be anyone's.
    email = claims.get("email") if str(claims.get("email_verified", True)).lower() == "true" else None
    name = str(email or claims.get("sub") or "")
    if not name:
        raise NotSignedIn
    if email and name.casefold() in (admin.strip().casefold() for admin in settings.admins.split(",")):
        return Person(name=name, role=Role.ADMIN)
    groups = _groups(event, claims, settings)
    role = next((role for role in (Role.ADMIN, Role.REVIEWER, Role.VIEWER) if role in groups), None)
    if not role:
        raise Forbidden("You are signed in, but have no role.", "Ask an admin to add you to viewer, reviewer or admin.")
    if not email and role is not Role.VIEWER:
        raise Forbidden(
            "The token has no verified e-mail address, so it cannot be told from a change's author.",
            "Sign in with an ID token that has the claim email.",
        )
    return Person(name=name, role=role)


def job_in(event: Mapping[str, Any]) -> Person:
    return Person(name=str(_authorizer(event, "iam").get("userArn")), role=Role.VIEWER)


def _authorizer(event: Mapping[str, Any], kind: str) -> Mapping[str, Any]:
    found: Mapping[str, Any] | None = (event["requestContext"].get("authorizer") or {}).get(kind)
    if not found:
        raise NotSignedIn
    return found


def _groups(event: Mapping[str, Any], verified: Mapping[str, Any], settings: Settings) -> set[str]:
    """API Gateway joins a list with spaces, so only the token itself tells "Salesforce Admin" from two groups."""
    if (token := _token_claims(event)) is not None:
        claim = token.get(settings.oidc_groups_claim) if token.get("sub") == verified.get("sub") else None
    elif settings.oidc_issuer:
        claim = None
    else:
        # The local stack: its tokens are no JWTs, and its groups have no spaces.
        claim = verified.get(settings.oidc_groups_claim)
        claim = claim.strip("[]").split() if isinstance(claim, str) else claim
    return {name.casefold() for name in (claim if isinstance(claim, list) else [claim]) if isinstance(name, str)}


def _token_claims(event: Mapping[str, Any]) -> Mapping[str, Any] | None:
    """The authorizer has checked the signature in this very header. Two tokens in it match nothing."""
    token = _JWT.fullmatch((event.get("headers") or {}).get("authorization", "").strip())
    try:
        claims = json.loads(base64.urlsafe_b64decode(token[1] + "==")) if token else None
    except ValueError:
        return None
    return claims if isinstance(claims, dict) else None
