"""Raise this with every change that can alter a result: it is part of each cache key."""

ANALYSER_VERSION = "1"
