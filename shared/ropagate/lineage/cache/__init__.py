"""Each model's lineage, kept under a hash of its inputs."""
