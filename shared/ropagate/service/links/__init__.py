"""Projects that read each other's tables: what each publishes, and how the others follow."""
