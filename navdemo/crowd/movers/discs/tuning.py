"""Tuning numbers. Lengths are tiles, times seconds, and progress a share of top speed."""

# Bodies and walls
WALL_DISTANCE = 0.45  # Tiles beyond its disc at which it notices a wall: both sides of a one-tile gap.
LANDING_PLACES = 20  # That it tries round a link's exit, out to five times its radius.

# Avoidance
NEIGHBOUR_DISTANCE = 1.2  # Tiles between rims at which agents begin to avoid each other.
CONTACT_DISTANCE = 0.3  # Tiles between rims within which they give way and may collide.
JOSTLED_HOLD = 0.035  # Seconds for which an agent keeps a velocity at most, while jostled...
NEAR_HOLD = 0.069  # ...with neighbours...
LONE_HOLD = 0.135  # ...and with none.
WIDE = 1.0  # The radius past which an agent is in every bin that it covers, so nobody seeks further for it.
BIN_CAPACITY = 0.3  # Discs to a squared radius of area, packed as tightly as can be.
TIME_HORIZON = 0.3  # Seconds for which a new velocity is safe from others...
QUEUE_HORIZON = 0.07  # ...and, shorter so that gaps fill, from a queue...
WALL_HORIZON = 0.05  # ...and from walls.
LONGEST_SWERVE = 0.3  # Tiles in one step, among others. A longer one could meet walls that it has not seen.
WALL_PLAY = 0.01  # Tiles by which a disc that exactly fits a gap may aim into its walls, or it would stick.
CRAWL = 0.6  # In a press, speed is limited to this share...
PICK_UP = 1.5  # ...plus this much for its progress.

# Collisions. Overlap is a share of the summed radii.
TOLERATED_OVERLAP = 0.01  # It is left alone, so that clusters come to rest.
MOST_OVERLAP = 0.035  # No step may take a pair past it.
STACKED_OVERLAP = 0.2  # Past it two were put on top of each other, and must be free to spread.
COLLISION_PASSES = 12  # What is left after these is settled by shortening steps...
COLLISION_VISITS = 8000  # ...or after this many visits and one an agent, so that a pile stalls no frame.
LEAST_CUT = 0.2  # The share of a step that is taken back beyond what is needed, for each pass so far.
YIELDING_MASS = 1 / 3  # A factor, for one that gives way.
BRACED_MASS = 10.0  # A factor, for one that is driven back.

# Lateral bias: how far an agent bears to the right of its path, as a tangent.
BIAS_EVERY = 7  # Choices of velocity. Traffic changes slowly, and counting it is dear.
TRAFFIC_SIGHT = 10.0  # Tiles of its way on which oncoming traffic counts.
BIAS_ROOM = 2.0  # Tiles that must be clear that way.
LEAST_BIAS = 0.2  # Below this, halving it is no use.
STREAM = 0.4  # Oncoming agents to ignore.
BIAS_EACH = 0.3  # The bias for each more.
MOST_BIAS = 2.0  # Its limit.
ROUND_CLUSTER = 3.0  # Nearly a right angle, to find a hollow...
CIRCLE_TIME = 3.0  # ...for at most these seconds.
ORBIT_LENGTH = 4.0  # Radii that it walks round a range in search of a gap: a good half circle.
PACKING = 0.7  # The share of an arrival cluster's area that discs can be expected to cover.
BERTH = 0.08  # Tiles by which it clears a body that it passes.

# Width round corners
WIDEST_SWING = 3.5  # Tiles from the corner at most.
LANE = 0.9  # Tiles between those who round it abreast.
ABREAST = 0.2  # Tiles to its side from which another is in the next lane, and not in its own.

# Dear ground
DEAR_MARGIN = 0.1  # Tiles that steering keeps between its centre and dear ground.

# Right of way. Priorities are seconds of seniority.
AGAINST_WALL = 0.02  # Tiles within which a wall turns an agent.
BY_WALL = 0.1  # Tiles within which it leaves it no side to step to.
YIELD_TIME = 0.15  # Seconds for which one meeting makes it give way.
DEAD_END_TIME = 2.0  # Seconds without room to give way, after which it is the other's turn.
WALLED_HASTE = 7.0  # How many times as fast those pass for one long stuck with a wall at its back.
INHERIT_TIME = 1.0  # Seconds. Each heir takes a step off, so no inherited priority outlives its owner.
HEAVIER = 2.0  # The ratio of masses that decides who gives way.
SWEPT = -0.1  # With less headway than this it stops giving way in the open, or a stream would carry it off.
OWN_SIDE = 0.7  # How strongly one that yields prefers its own right, so that jams sort into lanes.
RESTING_RETREAT = 0.2  # One at rest mostly steps aside: driven ahead, it would have to come back past.

ALONGSIDE = 0.7  # The cosine between the ways of two who walk abreast.
SWING_BACK_OFF = 0.6  # What is left of a swing that does not fit.
SAME_WAY = 0.5  # The cosine between the ways of two in one stream.
PASSING_CLEARANCE = 0.9  # The share of its clearance that must fit beside a body.
HEAD_ON = 0.98  # The cosine from which it meets a wall too squarely to slide.
PILED = 4  # Times the most overlap, past which an agent is in a pile.
PREFETCH_AHEAD = 8  # Agents.
LANDING_DENSITY = 6  # Places tried for each radius further out.
ONCOMING = -0.3  # The cosine below which two meet, and do not just cross.
DEAD_AHEAD = 0.4  # The cosine of the bearing within which one is in the way...
WEDGING = 0.05  # ...of one that has stopped...
WEDGING_AT_REST = -0.1  # ...and likewise, if it rests itself.
LEAST_RETREAT = 0.1  # A shorter vector gives no way to back out by.
FACING_WALLS = -0.5  # The cosine below which two walls make a passage.
PREFETCHED = 4  # Nearest neighbours.
STAGGER = 8  # The different first holds among those ordered together.
TIE_BREAK = 0.01  # Seconds of seniority that tell apart those ordered together.
RELIEF = 4  # How many times as fast as it builds up, being cornered is forgotten.
AT_ONCE = 1.5  # Times the wait in a dead end, so that the wait is over at once.
