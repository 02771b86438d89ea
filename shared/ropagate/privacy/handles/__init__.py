"""What SQL needs in order to act on a table: its exact name, whose rows it holds, and when they fall due."""
