"""Errors that users see. Each names its cause and its remedy, and quotes nothing that could be a secret."""


class RopagateError(Exception):
    exit_code = 2

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}"


class UnusableInput(RopagateError):
    """The files or arguments are at fault, so trying again cannot help."""


class ServiceUnavailable(RopagateError):
    """The service could not be reached, or gave no verdict in time."""

    exit_code = 3
