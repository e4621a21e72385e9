"""Writes one scene as SVG."""
