"""Lines two analyses up, and finds each kind of change between them."""
