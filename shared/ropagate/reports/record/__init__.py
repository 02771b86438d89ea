"""The Article 30 record, and its formats."""
