"""The data map in other tools' formats, one file for each."""
