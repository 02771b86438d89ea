"""Follows personal data through a dbt project. The command line and the HTTP API are the public interface."""

__version__ = "0.1.0"
