import pytest
from playwright.sync_api import expect

from tests.service.driver import POLICY, Driver, shop
from tests.stack import stack  # noqa: F401

pytestmark = pytest.mark.browser

OUTSIDE = POLICY + "    recipients: [{name: Mail provider, outside: true}]\n"


def test_the_inbox_puts_article_9_data_first_and_then_outside_recipients(service, visit):
    service.push(shop("greeting"))
    for name, model, policy in (("agency", "mailing", OUTSIDE), ("clinic", "care", POLICY)):
        other = Driver(service.stack, name)
        other.main(shop(policy=policy))
        other.push(shop(model, policy=policy))
    rows = visit().get_by_role("listitem")
    expect(rows).to_contain_text(["Health dataArticle 9 data", "E-mail addressesLeaves the organisation", "Names"])


def test_a_service_without_projects_says_so(visit):
    expect(visit()).to_contain_text("No projects yet")
