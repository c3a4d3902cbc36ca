"""Measurements of speed, memory and crowds. `python -m benchmarks` lists them."""
