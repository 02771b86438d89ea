"""Clauses, which give rows."""
