"""Search for small edits after which an answer passes."""
