"""Grade on Gradescope. `archive` writes the zip; the other modules run there, with only Python 3.10 and NumPy."""
