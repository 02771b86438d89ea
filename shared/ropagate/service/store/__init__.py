"""What the table and the bucket hold, and the atomic step that changes it."""
