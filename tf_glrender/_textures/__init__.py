"""Texture lookups."""
