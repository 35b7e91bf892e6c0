"""Read a course folder: its settings, lessons and words."""
