"""From one upload to one verdict."""
