"""Turns groups and sheets back into figures."""
