"""SQL scripts for one person's request for access or erasure."""
