"""Marks, policy and obligations, and the flows that they give when laid over the lineage."""
