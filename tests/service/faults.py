"""Makes the handlers' calls to AWS go wrong, in ways that no emulator does by itself."""

from contextlib import contextmanager
from unittest.mock import patch

from botocore.client import BaseClient
from botocore.exceptions import ClientError, ReadTimeoutError

# "killed" lets the call take effect and no later one, which is all that the world sees of a worker's death.
KINDS = ("before", "after", "killed")


@contextmanager
def intercepted(stack, intercept):
    """`intercept(operation, parameters, proceed)` stands in for each call but those of the test's own clients."""
    real, own = BaseClient._make_api_call, [stack.client(name) for name in ("s3", "sqs", "dynamodb")]

    def call(client, operation, parameters):
        if client in own:
            return real(client, operation, parameters)
        return intercept(operation, parameters, lambda: real(client, operation, parameters))

    with patch.object(BaseClient, "_make_api_call", call):
        yield


def aws_error(operation, code, **more):
    return ClientError({"Error": {"Code": code}, **more}, operation)


class Fault:
    """Fails one call for good, as if the SDK had used up its retries. `hit` names it, once it has come."""

    def __init__(self, kind, position):
        self.kind, self._calls_left, self.hit = kind, position, None

    def __call__(self, operation, parameters, proceed):
        self._calls_left -= 1
        if self._calls_left == -1:
            self.hit = operation
            if self.kind == "before":
                raise aws_error(operation, "InternalServerError")
            proceed()
        elif not (self.hit and self.kind == "killed"):
            return proceed()
        raise ReadTimeoutError(endpoint_url="aws")

    def strike(self, stack, attempt):
        """Whether the attempt reported success. A dead worker reports nothing."""
        with intercepted(stack, self):
            return attempt() and not (self.hit and self.kind == "killed")
