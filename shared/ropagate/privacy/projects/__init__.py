"""Several dbt projects that read each other's tables."""
