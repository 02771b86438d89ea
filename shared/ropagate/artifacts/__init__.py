"""dbt's files: decoded, validated, and read into one typed model."""
