"""Tuning numbers. Lengths are tiles, times seconds, and progress a share of top speed."""

# Following a leader
LEADER_FRAMES = 8  # For which a leader that has moved is on the move: physics may tick slower than frames.
TRAILING_DEPTH = 0.3  # The share of the range over which a follower's pace falls to nothing.
