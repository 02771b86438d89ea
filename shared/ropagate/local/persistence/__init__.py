"""Keeps the local stack's data between runs."""
