"""One file for each of the record's formats."""
