"""Why the service turns a request down."""

from ropagate.errors import RopagateError


class NotFound(RopagateError):
    pass


class Forbidden(RopagateError):
    pass


class Conflict(RopagateError):
    """The review is no longer as the caller saw it."""


class Expired(RopagateError):
    """The archive no longer holds it."""


class AlreadyYours(Conflict):
    """The caller has done it already, as when a reply was lost."""
