"""Renders a project's Jinja in a sandbox, to find the code that one compilation left out."""
