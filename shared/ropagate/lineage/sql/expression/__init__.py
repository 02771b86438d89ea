"""Expressions, which give values."""
