"""For those who write exercises: compile declarations, verify them, scaffold new ones."""
