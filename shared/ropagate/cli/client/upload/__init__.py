"""Sends a build and waits for its verdict."""
