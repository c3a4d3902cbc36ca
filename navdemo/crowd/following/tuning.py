"""Tuning numbers. Lengths are tiles, times seconds, and progress a share of top speed."""

# String pulling
SMOOTH_SHARE = 5  # Smoothing takes one part in so many of the budget.
FIRST_PROBE = 12  # Nodes ahead at which string pulling first looks: a usual segment.
PULL_BACK = 16  # The most nodes by which a corner is moved back to the wall that causes it.
SHORT_SEGMENT = 3  # Nodes. The corner of one no longer is not worth moving back.
TAUT_HALVINGS = 4  # In the search for the last line in sight among true walls...
PULL_HALVINGS = 6  # ...and in that for the corner on it...
MOST_PULL = 2.0  # ...which may be this far back from its node...
BERTH = 0.01  # ...and keeps this far from the wall.

# Following a corridor
LOOK_EVERY = 0.125  # Seconds between a deflected agent's checks of what it can see...
LOOK_EVERY_ALONE = 0.45  # ...with nobody pushing it...
LOOK_EVERY_TURNING = 0.03  # ...and for a vehicle near a corner.
CORNER_DISTANCE = 1.5  # Tiles from a corner within which a deflected agent looks round it.
CORNER_LOOK = 0.6  # Tiles from it at which it looks in any case, and from there each time that it has halved.
SIGHT_CLEARANCE = 0.6  # The share of its clearance that must fit along that look; sliding finds the rest.
BACKTRACK = 8  # Nodes behind its last corner at which a pushed agent can still pick its path up.
ON_NODE = 0.2  # Tiles within which it has got to a node, and goes on though it cannot see the next.
ON_POINT = 0.1  # Tiles within which a body that the game moves, or a moving target, counts as at a point.
TARGET_DRIFT = 0.25  # The share of its distance by which a target may move and keep the same path.

# Getting on
PROGRESS_MEMORY = 0.15  # Seconds over which progress is averaged: a few steps.
HEADWAY_MEMORY = 0.5  # Seconds over which headway is averaged.
HEADWAY = 0.25  # An agent that gains fewer tiles than this...
BLOCKED_TIME = 2.0  # ...in these seconds is blocked.
FUTILE_TIME = 2.0  # So is one that spends these in losing ground and making it up...
LONGEST_SETBACK = 5.0  # ...of which it need make up only these tiles...
KNOCK_TIME = 0.5  # ...or these seconds' walk, if the game has put it back.
STALLED = 0.35  # Below this progress an agent is held up.
STOPPED = 0.1  # Below this it is going nowhere.
PRESSED = 0.5  # With less progress, one that covers its goal has reached that.
HELD_OFF = 0.5  # Seconds stuck beside others, after which it counts as pressed.
SHUT_OUT = 1.5  # Seconds stuck after which it enters a link...
LINK_REACH = 0.6  # ...from so many more tiles off.

# Rest
SLEEP_TIME = 0.5  # Seconds of calm after which an agent is skipped.
DOZE_TIME = 0.35  # The calm to which a passer-by rouses it, so that it soon sleeps again.
RETURN_TIME = 0.3  # Seconds of calm before it goes back to its goal...
RETURN_DISTANCE = 0.15  # ...if it is these tiles off that.
MOST_RETRIES = 3  # Evictions after which it gives up a place that it has never quite reached.
MOST_EVICTIONS = 16  # Two in a passage, in the wrong order for their goals, would never be done.
STROLL_PATIENCE = 3.0  # Seconds without gain after which a stroll ends where it is.
MOVE_UP_PATIENCE = 1.5  # Seconds stuck after which it gives up a vacancy.

# Links
KEPT_TURN_TIME = 1.0  # Seconds for which a restored agent keeps its turn at one.
