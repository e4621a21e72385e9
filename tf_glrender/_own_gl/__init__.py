"""Users' own shaders, GL code and GL objects."""
