"""One reader for each mesh format. A damaged file raises a ValueError that holds the cause."""
