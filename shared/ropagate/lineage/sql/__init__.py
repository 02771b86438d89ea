"""Traces one query. It knows nothing of dbt."""
