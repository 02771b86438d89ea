"""What really ran, from run results and freshness checks."""
