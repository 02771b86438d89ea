from tests.service.in_memory import empty, service  # noqa: F401
