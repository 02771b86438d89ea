"""Where the template and the code must agree."""

from ropagate.aws.settings import Settings
from ropagate.cli.client.login.callback import REDIRECT_URI
from ropagate.local.template import Template

OIDC = {
    "OidcIssuer": "https://id.example.org",
    "OidcClientId": "ropagate",
    "OidcAuthorizeUrl": "https://id.example.org/authorize",
    "OidcTokenUrl": "https://id.example.org/token",
    "OidcScope": "openid email roles",
    "OidcGroupsClaim": "roles",
}


def test_the_template_sets_exactly_the_settings_that_the_functions_read():
    given = {name for name in Template("", {}).environment() if name.startswith("ROPAGATE_")}

    assert given == {f"ROPAGATE_{name.upper()}" for name in Settings.model_fields}


def test_cognito_may_send_people_back_to_the_page_and_to_the_command_line():
    (client,) = Template("https://api.example.org", {}).resources("AWS::Cognito::UserPoolClient").values()

    assert client["CallbackURLs"] == ["https://api.example.org/", REDIRECT_URI]


def test_a_companys_provider_replaces_cognito_in_the_authorizer_and_in_sign_in():
    template = Template("", OIDC)
    (authorizer,) = template.resources("AWS::ApiGatewayV2::Authorizer").values()

    assert authorizer["JwtConfiguration"] == {"Issuer": OIDC["OidcIssuer"], "Audience": ["ropagate"]}
    assert [value for name, value in template.environment().items() if "_OIDC_" in name] == list(OIDC.values())
