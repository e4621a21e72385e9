"""One implementation of `_core.protocol.Backend` for each framework."""
