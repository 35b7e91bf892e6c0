"""From `submitted/` to nbgrader's database: the batch, marks and the late policy."""
