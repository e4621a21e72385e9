"""Reads files into records of NumPy arrays."""
