"""A course folder: its settings, lessons, compiled exercises and release."""
