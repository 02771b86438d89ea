"""What dbt adds to SQL: nodes, their names and columns, hooks and Jinja."""
