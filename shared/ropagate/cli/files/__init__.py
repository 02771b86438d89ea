"""Reads artifacts, policies and decisions from the user's folders."""
