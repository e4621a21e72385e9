"""Reads SVG files with svgelements, after mending what it would misread."""
