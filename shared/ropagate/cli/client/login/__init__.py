"""Signs a person in."""
