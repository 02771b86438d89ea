"""Keeps reviews, branches and the baseline in step."""
