"""Read, run, judge and diagnose a notebook.

This package is shipped to students inside their checker. It imports only the standard library and NumPy,
runs on Python 3.10, and knows no exercise by name.
"""
