"""One reader for each mesh format. A damaged file raises a ValueError that holds the cause."""


class RefusalError(ValueError):
    """The file may be sound, but is not read. The text is a cause and a remedy."""
