"""Results as text, Markdown, SARIF, spreadsheets and HTML."""
