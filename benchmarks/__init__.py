"""Measurements of speed and memory. Run each from the checkout, as `python -m benchmarks.NAME`."""
