"""Sends notifications from the queue."""
