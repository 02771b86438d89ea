"""What really ran, as JSON and text."""
