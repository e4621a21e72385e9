"""What every subject shares: the native library, its operations, and the way to a framework."""
