from tests.service.driver import empty, service  # noqa: F401
