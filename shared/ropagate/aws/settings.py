"""What the template tells the functions. Each variable is ROPAGATE_ and the field's name; empty means unset."""

from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="ROPAGATE_", env_ignore_empty=True, frozen=True)

    table: str = ""
    bucket: str = ""
    # The users' review queue, and the bundled notifier's own.
    queue_url: str = ""
    notify_queue_url: str = ""
    page_url: str = ""
    default_branch: str = "main"
    audit_days: int = 2190
    # E-mail addresses, separated by commas, that are admins whatever their groups.
    admins: str = ""

    oidc_issuer: str = ""
    oidc_client_id: str = ""
    oidc_authorize_url: str = ""
    oidc_token_url: str = ""
    oidc_scope: str = "openid email"
    oidc_groups_claim: str = "cognito:groups"

    slack_secret: str = ""
    webhook_secret: str = ""
    email_from: str = ""
    email_to: str = ""
