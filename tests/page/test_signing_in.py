import os

import pytest
from playwright.sync_api import expect

from ropagate.local.credentials import Credentials, User
from ropagate.local.lambdas import cold_start
from tests.page.provider import CLIENT, Provider
from tests.service.driver import shop
from tests.stack import stack  # noqa: F401

pytestmark = pytest.mark.browser


@pytest.fixture
def provider(service, monkeypatch):
    """The service is set up for it, and the stand-in for API Gateway takes its ID tokens."""
    with Provider(service.stack.url) as running:
        urls = {"ISSUER": running.url, "AUTHORIZE_URL": f"{running.url}/authorize", "TOKEN_URL": f"{running.url}/token"}
        # The stack puts the environment back.
        os.environ.update({f"ROPAGATE_OIDC_{name}": value for name, value in (urls | {"CLIENT_ID": CLIENT}).items()})
        cold_start()
        officer, local = User("dpo@example.org", ("reviewer",)), Credentials.user_with
        monkeypatch.setattr(
            Credentials,
            "user_with",
            lambda credentials, token: officer if token in running.id_tokens else local(credentials, token),
        )
        yield running
        running.shutdown()


def stored(page):
    return page.evaluate("JSON.stringify([{...sessionStorage}, {...localStorage}, document.cookie])")


def test_a_links_token_leaves_the_address_and_a_wrong_one_leads_to_the_form(service, page, expected_failures):
    expected_failures.append(401)
    link = service.push(shop("mailing"))["review_url"]
    page.goto(f"{link}?token=wröng")
    expect(page.get_by_role("main")).to_contain_text("That token is not accepted.")
    assert page.url == link

    page.get_by_label("Token").fill(f" {service.stack.link()} ")
    page.get_by_label("Token").press("Enter")
    expect(page.get_by_role("heading", name="A new use of e-mail addresses")).to_be_focused()
    page.get_by_label("Reason").fill("Half a thought")

    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="You are signed out")).to_be_visible()
    assert service.stack.token not in stored(page)
    assert "Half a thought" not in stored(page)


def test_a_deep_link_and_a_typed_reason_survive_sign_in_and_expiry(service, provider, page, expected_failures):
    expected_failures += [400, 401]
    build = service.push(shop("mailing"))
    page.goto(build["review_url"])
    page.get_by_label("Reason").fill("Typed before lunch.")
    expect(page.get_by_role("main")).to_contain_text("What really ran")
    assert page.url == build["review_url"]

    provider.id_tokens.clear()
    page.get_by_label("Comment").fill("Back soon.")
    page.get_by_role("button", name="Add comment").click()
    expect(page.get_by_role("main")).to_contain_text("Comment by dpo@example.org")
    expect(page.get_by_role("main")).to_contain_text("What really ran")
    assert provider.grants == ["authorization_code", "refresh_token"]

    provider.id_tokens.clear()
    provider.refresh_tokens.clear()
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_role("main")).to_contain_text("Your session has ended.")
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_role("main")).to_contain_text("You approved this change.")
    assert service.review(build)["decisions"][0]["reason"] == "Typed before lunch."


def test_a_token_is_renewed_before_it_expires_and_signing_out_holds(service, provider, page):
    provider.lifetime = 1
    page.goto(service.stack.link())
    expect(page.get_by_role("main")).to_contain_text("Nothing is waiting for you")
    expect(page.get_by_role("banner")).to_contain_text("dpo@example.org")
    assert "refresh_token" in provider.grants

    page.get_by_role("button", name="Sign out").click()
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("heading", name="Inbox")).to_be_visible()
    assert [each.get("prompt") for each in provider.sign_ins] == [None, "login"]


def test_an_answer_with_another_state_or_a_refusal_signs_nobody_in(service, provider, page):
    provider.answer = {"state": "another"}
    page.goto(service.stack.url)
    expect(page.get_by_role("main")).to_contain_text("was not started in this tab")

    provider.answer = {"error": "access_denied"}
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("main")).to_contain_text("did not let you in")
    assert (provider.grants, page.url) == ([], f"{service.stack.url}/")


def test_a_link_with_a_cut_off_token_leaves_a_good_session_alone(service, visit, page, expected_failures):
    expected_failures.append(401)
    link = service.push(shop("mailing"))["review_url"]
    main = visit()
    expect(main).to_contain_text("Inbox")
    page.goto(f"{link}?token={service.stack.token[:-5]}")
    expect(main).to_contain_text("The link's token is not accepted. You are still signed in as dpo@example.org.")
    expect(main.get_by_role("button", name="Approve")).to_be_enabled()


def test_a_new_tab_shares_the_session_and_its_end(service, visit, page):
    link = service.push(shop("mailing"))["review_url"]
    expect(visit()).to_contain_text("Inbox")
    with page.context.new_page() as second:
        second.goto(link)
        expect(second.get_by_role("banner")).to_contain_text("dpo@example.org")
        second.get_by_role("button", name="Sign out").click()
        expect(page.get_by_role("heading", name="You are signed out")).to_be_visible()
