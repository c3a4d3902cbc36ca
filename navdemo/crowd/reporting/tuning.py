"""Tuning numbers. Lengths are tiles, times seconds, and progress a share of top speed."""

# Facing
FACING_SLACK = 0.25  # Radians past a direction's sector before it changes...
STEADY_SLACK = 0.05  # ...and while it walks straight.
FACING_TIME = 0.3  # Seconds for which it keeps one.
SHOVED = 1.001  # The square of the share of its speed beyond which an agent is not just walking.
