"""Every tuning number of the crowd. Lengths are tiles, times seconds, and `progress` a share of top speed."""

# The frame
LONGEST_STEP = 1 / 28  # Seconds. Avoidance is tuned for steps no longer than a frame at 30 Hz.
LEAST_PER_THREAD = 1000  # Agents. Waking a thread for fewer takes longer than it saves.
MOST_STEPS = 8  # In one frame, so that a hitch does not cause the next.
VALIDATE_SHARE, FRAMING_SHARE, SMOOTH_SHARE, DETOUR_SHARE = 4, 2, 5, 2  # One part in so many of the budget.

# Bodies and walls
DEFAULT_RADIUS = 0.3  # Tiles: one fits a one-tile gap with ease, and two cannot pass in it.
LEAST_RADIUS = 0.05  # Tiles. Sliding takes strides shorter than the radius.
PROFILE_PLAY = 0.45  # Tiles by which the clearance may be less than half of a wide profile.
HEXAGON_CLEARANCE = 0.28  # Tiles at most. A path may lead through a gap of one side, which is 0.577.
TELEPORT = 2.0  # Tiles. Moved further than this by the game, an agent needs a new path.
ROUNDING = 0.25  # Tiles. Set this near to where it has just walked, an agent has only had its place rounded.
WALL_DISTANCE = 0.45  # Tiles beyond its disc at which it notices a wall: both sides of a one-tile gap.
FURTHEST_ESCAPE = 128  # Cells. It bounds the work for an agent lost deep in solid rock.
ESCAPE_PATIENCE = 40_000  # Cells read in seeking a way out that crosses no older wall.
LANDING_PLACES = 20  # That it tries round a link's exit, out to five times its radius.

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
LOOK_EVERY = 0.125  # Seconds between a deflected agent's checks of what it can see...
LOOK_EVERY_ALONE = 0.3  # ...and with nobody pushing it.
CORNER_DISTANCE = 1.5  # Tiles from a corner within which a deflected agent looks round it.
SIGHT_CLEARANCE = 0.6  # The share of its clearance that must fit along that look; sliding finds the rest.
BACKTRACK = 8  # Nodes behind its last corner at which a pushed agent can still pick its path up.
ON_POINT = 0.1  # Tiles within which a body that the game moves, or a moving target, counts as at a point.
HEADWAY, BLOCKED_TIME = 0.25, 2.0  # An agent that gains fewer tiles than this in these seconds is blocked.

# Rest
SLEEP_TIME = 0.5  # Seconds of calm after which an agent is skipped.
DOZE_TIME = 0.35  # The calm to which a passer-by rouses it, so that it soon sleeps again.
RETURN_TIME, RETURN_DISTANCE = 0.3, 0.15  # Seconds of calm, and tiles off its goal, before it goes back.
MOST_RETRIES = 3  # Evictions after which it makes do with the nearest that it got to its goal.
BACK_OFF = 2.0  # Tiles, for each eviction, that one evicted in a passage strolls off before it returns.
MOST_EVICTIONS = (
    16  # Two in one passage, in the wrong order for their goals, would evict each other for ever.
)

# Avoidance
NEIGHBOUR_DISTANCE = 1.2  # Tiles between rims at which agents begin to avoid each other.
CONTACT_DISTANCE = 0.3  # Tiles between rims within which they give way and may collide.
TOUCHING = 0.05  # Tiles between rims at which they are jostled.
# Seconds for which an agent keeps a velocity at most: while jostled, with neighbours, and with none.
JOSTLED_HOLD, NEAR_HOLD, LONE_HOLD = 0.035, 0.069, 0.135
BIN = 2.0  # Tiles: about the reach of a search for neighbours, which then reads three rows of bins.
WIDE = 1.0  # The radius past which an agent is in every bin that it covers, so nobody seeks further for it.
BIN_CAPACITY = 0.3  # Discs to a squared radius of area, packed as tightly as can be.
TIME_HORIZON = 0.3  # Seconds for which a new velocity is safe from others...
QUEUE_HORIZON, WALL_HORIZON = 0.07, 0.05  # ...and, shorter so that gaps fill, from a queue and from walls.
LONGEST_SWERVE = 0.3  # Tiles in one step, among others. A longer one could meet walls that it has not seen.
WALL_PLAY = 0.01  # Tiles by which a disc that exactly fits a gap may aim into its walls, or it would stick.
CRAWL, PICK_UP = 0.6, 1.5  # In a press, speed is limited to this share, plus that much for its progress.
PROGRESS_MEMORY = 0.15  # Seconds over which progress is averaged: a few steps.
TURN_TIME = 0.08  # Seconds in which a heading catches up with a swerve.

# Collisions. Overlap is a share of the summed radii.
TOLERATED_OVERLAP = 0.01  # It is left alone, so that clusters come to rest.
MOST_OVERLAP = 0.035  # No step may take a pair past it.
STACKED_OVERLAP = 0.2  # Past it two were put on top of each other, and must be free to spread.
COLLISION_PASSES = 12  # What is left after these is settled by shortening steps...
COLLISION_VISITS = 8000  # ...or after this many visits and one an agent, so that a pile stalls no frame.
LEAST_CUT = 0.2  # The share of a step that is taken back beyond what is needed, for each pass so far.
YIELDING_MASS, BRACED_MASS = 1 / 3, 10.0  # Factors, for one that gives way and one that is driven back.

# Lateral bias: how far an agent bears to the right of its path, as a tangent.
BIAS_EVERY = 7  # Choices of velocity. Traffic changes slowly, and counting it is dear.
TRAFFIC_SIGHT = 10.0  # Tiles of its way on which oncoming traffic counts.
BIAS_ROOM, LEAST_BIAS = 2.0, 0.2  # Tiles that must be clear that way; below this, halving it is no use.
STREAM, BIAS_EACH, MOST_BIAS = 0.4, 0.3, 2.0  # Oncoming agents to ignore; the bias for each more; its limit.
ROUND_CLUSTER, CIRCLE_TIME = 3.0, 3.0  # Nearly a right angle, for at most these seconds, to find a hollow.
ORBIT_LENGTH = 4.0  # Radii that it walks round a range in search of a gap: a good half circle.
PACKING = 0.7  # The share of an arrival cluster's area that discs can be expected to cover.
SLOWER, BERTH = 0.85, 0.08  # It overtakes one with less than this share of its speed, these tiles clear.

# Width round corners
WIDEST_SWING, LANE = 3.5, 0.9  # Tiles from the corner at most, and between those who round it abreast.
ABREAST = 0.2  # Tiles to its side from which another is in the next lane, and not in its own.
LEAST_TURN = 0.05  # The sine of a bend below which paths do not converge on it.

# Dear ground
DEAR_GROUND = 4.0  # Steering keeps off ground that costs this many times that of its path...
DEAR_MARGIN = 0.1  # ...by these tiles from its centre.

# Congestion. Delay is in tiles that an agent could have walked meanwhile.
MARK_EVERY = 0.1  # Seconds between markings of the map.
JAMMED, HEADWAY_MEMORY = 0.7, 0.5  # A walker with less headway than this, over these seconds, marks a jam.
MOST_DELAY, DELAY_FADES = 8.0, 4.0  # Of one cell of a jam; and how much of it is forgotten in a second.
BODY_DELAY = 60.0  # Of a cell with a body that will not move, and so the longest way round one.
HEAVY = 4.0  # The mass from which a resting agent is such a body.

# Detours
DETOUR_EVERY, DETOUR_FRAMES = 1.2, 16  # Seconds between an agent's looks ahead; frames to go round them all.
DETOUR_BACK_OFF = 1.5e-3  # Seconds more for each node of a search that failed.
DETOUR_SIGHT, DETOUR_REACH = 110.0, 128  # Tiles of its way that it looks along; cells that it may stray.
WORTH_A_SEARCH = 12.0  # The least delay in a jam for which it looks for another way.
JAM_ENDS = 0.5  # What each tile takes off the delay of the jam that a way is in.
LEAST_WEIGHT, WEIGHT_SPREAD = 1.1, 0.8  # Agents mind delay unequally, or all would turn at once.
LEAST_SAVING, SAVING_SHARE = 3.0, 0.25  # What that must save, plus a share of the delay, so nobody dithers.
BOTTLENECK = 3  # Cells round the head of a jam that another way must keep out of.
DETOUR_GREED, DETOUR_NODES = 1.3, 8000  # The weight of the search's heuristic; where it gives up.

# Following a leader
LEADER_FRAMES = 8  # For which a leader that has moved is on the move: physics may tick slower than frames.
TRAILING_DEPTH, LEAST_PACE = 0.3, 0.03  # The share of the range over which its pace falls to this.

# Vehicles. A bend is the distance between two unit vectors: about the angle, in radians.
BRAKING, GRIP = 0.8, 0.8  # The shares of its acceleration that it counts on to brake, and may use to turn.
DRIFT = 0.2  # Tiles by which the rest of a turn, at its present radius, may carry it wide.
SHARPEST_BEND = 1.3  # It stops, to turn through more.
PASSING, DOCKING = 0.15, 0.02  # Tiles within which it has passed a corner; is set down on a point.
BRAKING_LEGS = 64  # Segments ahead that it brakes for, at most.

# Ranges and claims
SIGHT_RANGE = 20.0  # Tiles from a point within which a search tests cells for sight of it.
DEEPEST_TARGET = 8.0  # Tiles inside a building at which a point can still be seen.
CLAIM_TURN = 1 / 64  # Seconds between the new searches of those who were beaten to one point.

# Formations
LONGEST_RANK = 96  # Members. A longer line has more ranks.
SCATTERED = 2.0  # Spacings between neighbours, or across an empty strip, past which a group is closed up.
MOST_SWAP_TESTS = 400_000  # Pairs of members tried in assigning places: a full solution up to about 200.
WAY_ROUND = 2.1  # Tiles that a tree may add to the walk to a place. With more, it is beyond a wall.
ELBOW_ROOM = 0.3  # Tiles between the rims of a place that is moved and the rest, while there is room.
NUDGE = 3  # Cells by which a place may be moved, before it goes to wherever there is room.

# Marching. Paces are shares of the slowest member's speed.
STATION_EVERY, REJOIN_EVERY = 0.12, 0.5  # Seconds between a member's looks ahead; and a stray's.
JOINING = 16.0  # Tiles beyond its place from which a member makes for the route, and not for its goal.
LEAD = 1.5  # Tiles along its lane at which a member aims, at least.
CATCH_UP_TIME = 0.5  # Seconds in which it means to make good its distance from its place.
SLACK_IN_RANK, LAG_TO_WAIT = 0.25, 1.0  # Tiles of lag that nobody waits for; and more, for all to wait.
WAITING_PACE, SQUEEZED_PACE = 0.25, 0.8  # The least: in the open; and while walls narrow the formation.
LESSER_HASTE = 0.3  # How much being out of its lane hurries a member on one side, for 1 on the other.
QUEUE_PATIENCE = 2.0  # How much longer a stuck member keeps to its lane, for each walker that it touches.

# Zones
ZONE_SAMPLE = 0.05  # Tiles between looks along a step. A corner clipped by less may go unreported.

# One agent to a tile
PASSAGE_SIGHT = 64  # Cells along a passage in which it looks for a side exit.
HOLLOW_NODES = 120  # That it tries round a cluster, for a place nearer to its goal.
SEATING_NODES, TILE_SEARCH_NODES = 100_000, 10_000  # In one frame: to part piles; to go round bodies.
MOST_ROUNDS = 64  # Steps that an agent may take in one frame.

# Facing
FACING_SLACK, FACING_TIME = 0.25, 0.3  # Radians past a direction's sector, and seconds, before it changes.

# Right of way. Priorities are seconds of seniority.
STALLED, STOPPED = 0.35, 0.1  # Below this progress an agent is held up; below that, going nowhere.
AGAINST_WALL, BY_WALL = 0.02, 0.1  # Tiles within which a wall turns an agent; leaves it no side to step to.
PATIENCE = 1.0  # Seconds for which a stuck agent waits before it insists on crossing another's way.
YIELD_TIME = 0.15  # Seconds for which one meeting makes it give way.
DEAD_END_TIME = 2.0  # Seconds without room to give way, after which it is the other's turn.
WALLED_HASTE = 7.0  # How many times as fast those pass for one long stuck with a wall at its back.
INHERIT_TIME = 1.0  # Seconds. Each heir takes a step off, so no inherited priority outlives its owner.
PASSAGE_PRIORITY = 10.0  # For being in a narrow passage: those inside are let out first.
LONG_PATIENCE = 3.0  # Seconds stuck after which it is let by even a heavier one, or one that is swept along.
HEAVIER = 2.0  # The ratio of masses that decides who gives way.
SWEPT = -0.1  # With less headway than this it stops giving way in the open, or a stream would carry it off.
OWN_SIDE = 0.7  # How strongly one that yields prefers its own right, so that jams sort into lanes.
RESTING_RETREAT = 0.2  # One at rest mostly steps aside: driven ahead, it would have to come back past.
