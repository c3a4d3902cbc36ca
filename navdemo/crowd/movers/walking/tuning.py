"""Tuning numbers. Lengths are tiles, times seconds, and progress a share of top speed."""

# The frame
LONGEST_STEP = 1 / 28  # Seconds. Avoidance is tuned for steps no longer than a frame at 30 Hz.
MOST_STEPS = 8  # In one frame, so that a hitch does not cause the next.

# Avoidance
TURN_TIME = 0.08  # Seconds in which a heading catches up with a swerve.

# Vehicles. A bend is the distance between two unit vectors: about the angle, in radians.
BRAKING = 0.8  # The share of its acceleration that it counts on to brake.
GRIP = 0.8  # The share that it may use to turn.
DRIFT = 0.2  # Tiles by which the rest of a turn, at its present radius, may carry it wide.
SHARPEST_BEND = 1.3  # It stops, to turn through more.
REVERSAL = 1.9  # With no turn rate it brakes on its line, to turn through more.
SLIGHT_BEND = 0.1  # Beside a hazard it stops, to turn through more than this.
PASSING = 0.15  # Tiles within which it has passed a corner.
DOCKING = 0.02  # Tiles within which it is set down on a point.
BRAKING_LEGS = 64  # Segments ahead that it brakes for, at most.
NO_CIRCLING = 3  # A point nearer than this many radii of its turn could be circled for ever.
OVERSPEED = 1.25  # With so many times the speed for a turn, it brakes first unless it has room to swing.
UNCHECKED = 0.99  # A vehicle that makes good less of its speed has met a wall.
FEELER = 0.05  # Tiles ahead at which a steered vehicle feels a wall...
SLANT = 0.5  # ...and the least share of its speed that it must keep, to turn along that.

# Among true walls, under the game's physics
CAUGHT_TIME = 0.3  # Seconds without headway, after which it eases round...
CAUGHT_REACH = 0.5  # ...a wall that is this near...
CAUGHT_STRIDE = 0.1  # ...by steps no longer than this.
GAP_HALVINGS = 4  # Of a step through a slanting gap.
