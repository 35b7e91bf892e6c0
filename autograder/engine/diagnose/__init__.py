"""Name the cause of a failure, and its line, from evidence gathered on the practice cases."""
