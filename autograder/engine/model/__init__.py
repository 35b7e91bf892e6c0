"""The values that the steps of grading hand to each other."""
