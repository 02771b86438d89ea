"""What changed between two builds, and what people decided about it."""
