"""Tells people about reviews, over Slack, a webhook and e-mail."""
