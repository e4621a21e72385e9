"""Turns an SVG document into figures."""
