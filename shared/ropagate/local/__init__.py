"""The service on loopback, and the demo."""
