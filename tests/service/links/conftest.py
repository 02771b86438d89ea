import pytest

from tests.service.driver import day
from tests.service.links.company import Company, growth, pharmacy


@pytest.fixture
def empty():
    return Company()


@pytest.fixture
def company(empty):
    """Growth sends all that pharmacy's customers holds, at first an e-mail address, to an advertiser."""
    empty.merge(pharmacy(), commit_time=day(0), revision="aaaaaaa1")
    empty.merge(growth(), commit_time=day(1), revision="bbbbbbb1")
    return empty
