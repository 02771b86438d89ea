"""Where one category of data is, as JSON and text."""
