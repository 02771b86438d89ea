"""The story that `ropagate demo` tells."""
