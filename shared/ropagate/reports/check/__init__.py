"""The gate's verdict, in each format."""
