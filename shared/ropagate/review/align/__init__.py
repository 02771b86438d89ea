"""Makes a build and its base comparable."""
