"""Retention, proven by dbt tests."""
