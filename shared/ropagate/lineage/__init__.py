"""Which columns each column is made from. Knows SQL, and nothing of privacy."""
