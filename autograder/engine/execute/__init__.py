"""Students' code runs here, in throw-away confined processes. Inputs go in and plain arrays come back."""
