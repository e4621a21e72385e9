"""Builds the wheels, and tries them on each TensorFlow. Too slow for `.ci/run`."""
