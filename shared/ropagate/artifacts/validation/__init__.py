"""Checks each artifact against the schema that it declares."""
