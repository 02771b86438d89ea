"""How marks travel along the lineage."""
