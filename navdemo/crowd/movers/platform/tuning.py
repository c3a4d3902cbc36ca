"""Tuning numbers. Lengths are tiles, and times seconds."""

# Footing
SNAP = 1e-3  # Within which feet are on a floor...
PHYSICS_SNAP = 0.08  # ...and under a game's physics, which leaves a gap or lets them sink.
CORNER_MARGIN = 0.01  # By which such a body clears a corner that it flies past...
CORNER_SIGHT = 0.25  # ...from this far below, beyond two steps.
LOST_LEAP = 0.75  # By which such a body may fall behind a planned leap.
NODE_LEEWAY = 0.1  # Beyond its stand, within which it keeps its node.
FURTHEST_WAY_OUT = 32  # Cells, from inside a wall...
ESCAPE_SPEED = 4.0  # ...which it leaves at least this fast.

# A frame
THERE = 1e-4  # Within which it has got to a place.
MOST_PHASES = 64  # Hops, flights and the like.
LONGEST_FALL = 0.2  # From one look at the walls to the next, in the air...
MOST_FALLS = 512  # ...of which a frame has at most so many.
TURNING_SPEED = 0.05  # Sideways, at which it faces that way.
RUN_UP = 0.5  # That it steps back to a take-off without turning.
LONGEST_HOP = 32  # Nodes, of a jump that the game asks for...
LEAST_HOP = 1.0  # ...and the floor that a route must have left for one.

# Steering
DEAD_ZONE = 0.01  # Of a direction, along either axis.
CLIMBING_STICK = 0.5  # Up or down, with which it takes a ladder or drops through.
CATCHING = 0.5  # It takes no ladder while it rises faster than this share of a jump's speed.

# Queues
SAME_FLOOR = 0.3  # The most between the feet of two who stand on one spot.
PASSING_BY = 0.05  # Two that overlap by more are passing each other.
FASTER = 1.2  # Times its own speed, from which one in front needs no waiting for.
WAY_ROUND = 1.5  # By which a route is longer than the straight line, if it leaves the floor.
MOVE_UP_GAP = 0.3  # Which must open in a queue at rest before it closes up.
FURTHEST_HOP = 3  # Columns past the end of a full floor, at which it looks for room in its range.
MOST_ROOM_TURNS = 3  # After which one that makes room stays, or it could shake between two places.
QUEUE_PATIENCE = 4.0  # After which it passes one that gains nothing.
OUT_OF_ORDER = 0.5  # By which others may have moved since they were put in line...
LOOK_BEHIND = 3  # ...and so the places behind it at which it looks too.
MOST_LOOKS = 64  # Places in all.
