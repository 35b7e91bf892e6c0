"""Self-contained HTML pages: one for each student, and one for the class."""
