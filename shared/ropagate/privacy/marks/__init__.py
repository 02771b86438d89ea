"""Which columns are said to be personal, and which look as if they are."""
