"""Who may use a local stack. Every credential derives from one secret, so keeping that keeps them all."""

import base64
import hashlib
import hmac
import re
import secrets
from dataclasses import dataclass, field

# The top-level domain `invalid` is reserved, so no commit's author is this person.
LOCAL_REVIEWER = "local-reviewer@ropagate.invalid"


@dataclass(frozen=True)
class User:
    email: str
    groups: tuple[str, ...]

    @property
    def token_variable(self) -> str:
        return "ROPAGATE_TOKEN_" + re.sub(r"[^A-Z0-9]", "_", self.email.upper())


def new_secret() -> str:
    return secrets.token_hex(32)


@dataclass(frozen=True)
class Credentials:
    secret: str = field(repr=False)
    # Only while they are listed, and with that role, does a user's token count.
    users: tuple[User, ...] = ()

    @property
    def token(self) -> str:
        """The local reviewer's. Whoever runs the stack owns it, so it is an admin's too."""
        return self._sign("reviewer")

    @property
    def access_key(self) -> str:
        return "LOCAL" + self._sign("aws").upper()

    def token_for(self, email: str, role: str) -> str:
        claims = base64.urlsafe_b64encode(f"{role}\n{email}".encode()).decode().rstrip("=")
        return f"{claims}.{self._sign('person ' + claims)}"

    def token_of(self, user: User) -> str:
        return self._sign(f"user {' '.join(user.groups)} {user.email}")

    def user_with(self, token: str) -> User | None:
        if _same(token, self.token):
            return User(LOCAL_REVIEWER, ("reviewer", "admin"))
        if named := next((user for user in self.users if _same(token, self.token_of(user))), None):
            return named
        claims, _, signature = token.partition(".")
        if not _same(signature, self._sign("person " + claims)):
            return None
        role, _, email = base64.urlsafe_b64decode(claims + "==").decode().partition("\n")
        return User(email, tuple(role.split()))

    def knows_key(self, access_key: str) -> bool:
        return _same(access_key, self.access_key)

    def _sign(self, purpose: str) -> str:
        return hmac.new(self.secret.encode(), purpose.encode(), hashlib.sha256).hexdigest()[:40]


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(), expected.encode())
