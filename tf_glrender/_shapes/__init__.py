"""2D scenes."""
