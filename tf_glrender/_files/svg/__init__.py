"""SVG files. Both directions pass through a tree of figures, whose points are final."""
