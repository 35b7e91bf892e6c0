"""Attention Kit: an autograded course in which students build the Transformer in NumPy."""

__version__ = "1.1.0"
