"""The service's use cases, each a function that is given its collaborators."""
