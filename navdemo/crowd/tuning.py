"""Every tuning number of the crowd. Lengths are tiles, times seconds, and `progress` a share of top speed."""

# The frame
LONGEST_STEP = 1 / 28  # Seconds. Avoidance is tuned for steps no longer than a frame at 30 Hz.
MOST_STEPS = 8  # In one frame, so that a hitch does not cause the next.
VALIDATE_SHARE, FRAMING_SHARE, SMOOTH_SHARE = 4, 2, 5  # Each gets one part in this many of the budget.

# Bodies and walls
DEFAULT_RADIUS = 0.3  # Tiles: one fits a one-tile gap with ease, and two cannot pass in it.
LEAST_RADIUS = 0.05  # Tiles. Sliding takes strides shorter than the radius.
PROFILE_PLAY = 0.45  # Tiles by which the clearance may be less than half of a wide profile.
TELEPORT = 2.0  # Tiles. Moved further than this by the game, an agent needs a new path.
WALL_DISTANCE = 0.45  # Tiles beyond its disc at which it notices a wall: both sides of a one-tile gap.
FURTHEST_ESCAPE = 128  # Cells. It bounds the work for an agent lost deep in solid rock.

# Replanning
MOST_RESTARTS = 2  # Searches abandoned in a row, before one is left to finish.
TARGET_DRIFT = 0.25  # The share of its distance by which a target may move and keep the same path.
PROMPTS_TO_COMMIT = 4  # After this many reasons to replan in quick succession...
COMMIT_TIME = 0.4  # ...it keeps to each path for this many seconds, so that it does not dither.
OPENING_DEADLINE = 2.0  # Seconds. Dear ground that is nearer in time goes before a possible short cut.
LEAST_BATCH = 256  # Requests that a frame may make, however small its budget.
LEAST_SPARE = 8  # Searches for a better path that may always be in the queue at once.
MOST_OPENING_TESTS = 4000  # Past these, searching is cheaper than proving that no search is needed.

# Following a corridor
FIRST_PROBE = 12  # Nodes ahead at which string pulling first looks: a usual segment.
PULL_BACK = 16  # The most nodes by which a corner is moved back to the wall that causes it.
LOOK_EVERY = 0.25  # Seconds between a deflected agent's checks of what it can see.
CORNER_DISTANCE = 1.5  # Tiles from a corner within which a deflected agent looks round it.
SIGHT_CLEARANCE = 0.6  # The share of its clearance that must fit along that look; sliding finds the rest.
BACKTRACK = 8  # Nodes behind its last corner at which a pushed agent can still pick its path up.
ON_POINT = 0.1  # Tiles within which a body that the game moves, or a moving target, counts as at a point.
HEADWAY, BLOCKED_TIME = 0.25, 2.0  # An agent that gains fewer tiles than this in these seconds is blocked.

# Rest
SLEEP_TIME = 0.5  # Seconds of calm after which an agent is skipped.
DOZE_TIME = 0.35  # The calm to which a passer-by rouses it, so that it soon sleeps again.
RETURN_TIME, RETURN_DISTANCE = 0.3, 0.15  # Seconds of calm, and tiles off its goal, before it goes back.
MOST_EVICTIONS = 8  # Two in one passage, in the wrong order for their goals, would evict each other for ever.

# Avoidance
NEIGHBOUR_DISTANCE = 1.2  # Tiles between rims at which agents begin to avoid each other.
CONTACT_DISTANCE = 0.3  # Tiles between rims within which they give way and may collide.
TOUCHING = 0.05  # Tiles between rims at which they are jostled.
SENSE_EVERY = 0.03  # Seconds. With nobody close, choosing a velocity more often changes nothing.
BIN = 2.0  # Tiles: about the reach of a search for neighbours, which then reads three rows of bins.
BIN_CAPACITY = 0.3  # Discs to a squared radius of area, packed as tightly as can be.
TIME_HORIZON = 0.4  # Seconds for which a new velocity is safe from others...
QUEUE_HORIZON, WALL_HORIZON = 0.07, 0.05  # ...and, shorter so that gaps fill, from a queue and from walls.
CRAWL, PICK_UP = 0.6, 1.5  # In a press, speed is limited to this share, plus that much for its progress.
PROGRESS_MEMORY = 0.15  # Seconds over which progress is averaged: a few steps.
TURN_TIME = 0.08  # Seconds in which a heading catches up with a swerve.

# Collisions. Overlap is a share of the summed radii.
TOLERATED_OVERLAP = 0.01  # It is left alone, so that clusters come to rest.
MOST_OVERLAP = 0.035  # No step may take a pair past it.
STACKED_OVERLAP = 0.2  # Past it two were put on top of each other, and must be free to spread.
COLLISION_PASSES = 12  # What is left after these is settled by shortening steps...
COLLISION_VISITS = 8000  # ...or after this many visits and one an agent, so that a pile stalls no frame.
YIELDING_INVERSE_MASS = 3.0  # One that is giving way takes most of a contact.

# Lateral bias: how far an agent bears to the right of its path, as a tangent.
BIAS_EVERY = 8  # Choices of velocity. Traffic changes slowly, and counting it is dear.
TRAFFIC_SIGHT, CORNER_SIGHT = 8, 5  # Bins ahead in which oncoming traffic counts; at least, before a corner.
STREAM, BIAS_EACH, MOST_BIAS = 0.5, 0.2, 1.5  # Oncoming agents to ignore; the bias for each more; its limit.
ROUND_CLUSTER, CIRCLE_TIME = 3.0, 3.0  # Nearly a right angle, for at most these seconds, to find a hollow.
PACKING = 0.7  # The share of an arrival cluster's area that discs can be expected to cover.
ROUND_FIXED, SIDE_TIME = 2.5, 1.0  # Round an agent of speed 0, trying each side for these seconds.

# Right of way. Priorities are seconds of seniority.
STALLED, STOPPED = 0.35, 0.1  # Below this progress an agent is held up; below that, going nowhere.
AGAINST_WALL = 0.02  # Tiles within which a wall turns an agent's direction.
PATIENCE = 1.0  # Seconds for which a stuck agent waits before it insists on crossing another's way.
YIELD_TIME = 0.25  # Seconds for which one meeting makes it give way.
DEAD_END_TIME = 2.0  # Seconds without room to give way, after which it is the other's turn.
INHERIT_TIME = 1.0  # Seconds. Each heir takes a step off, so no inherited priority outlives its owner.
PASSAGE_PRIORITY = 10.0  # For being in a narrow passage: those inside are let out first.
OWN_SIDE = 0.6  # How strongly one that yields prefers its own right, so that jams sort into lanes.
RESTING_RETREAT = 0.2  # One at rest mostly steps aside: driven ahead, it would have to come back past.
