"""From `submitted/` to the gradebook, the graded notebook and `result.json`."""
