"""Tuning numbers. Lengths are tiles, times seconds, and progress a share of top speed.

A size is the smaller radius of a pair, and overlap a share of their summed radii. `benchmarks/crowds.py` and
`benchmarks/smoothness.py` show what a change does: firmer cushions empty a door sooner, and judder more.
"""

# Looking round
NEIGHBOUR_DISTANCE = 1.2  # Tiles between rims at which agents begin to avoid each other...
LONGEST_SIGHT = 16.0  # ...and the most that this grows to, for those who would cover it in a step.
JUNCTION_SIGHT = 4.0  # The least for one on rails: enough for lines that cross at 165 degrees.
CONTACT_DISTANCE = 0.33  # Tiles between rims within which they give way.
QUARRY_REACH = 4.0  # Tiles from its stop within which it looks for a body that stands just there.
TRACKING_TIME = 0.5  # Seconds for which a new goal may be the latest place of such a body.
JOSTLE = 0.25  # Radii between rims within which it is jostled.
LOOK_EVERY = 1 / 15  # Seconds, unless someone unseen could reach it sooner.
TURNS = 4  # In that time, among the rows of bins. A power of two.
MOST_BINS = 96  # That those who look together may have to read.
PREFETCHED = 3  # Nearest neighbours.
WIDE = 1.0  # The radius past which an agent is in every bin that it covers, so nobody seeks further for it.
BIN_CAPACITY = 512  # The smallest discs could not fill it. The rest of a pile is unseen, and stalls no frame.

# Steering afresh
HELD_UP = 0.6  # With less progress than this...
PRESSED_HOLD = 0.04  # ...it does so this often, in seconds...
SWINGING_HOLD = 0.15  # ...and likewise while it rounds a corner with others...
FREE_HOLD = 0.45  # ...at any other time on its way...
RESTING_HOLD = 0.11  # ...and at rest, until it sleeps.
WAKEFUL = 0.1  # Seconds of calm before which a passer-by need not rouse it.

# Easing
USUAL_SPEED = 4.0  # Tiles a second. The times of one that is faster shrink in proportion.
EASE_TIME = 0.04  # Seconds in which its velocity catches up with its wish.
ACCELERATION = 12.0  # The most, in top speeds a second...
AGILITY = 10.0  # ...and in its present speed, so that it turns as tightly at any.
LANDING = 0.45  # Its share of top speed for each radius that it has left to go...
LEAST_LANDING = 0.25  # ...and at least.
SETTLED = 0.02  # The share of top speed within which its velocity is its wish.
STILL = 0.025  # One at rest that is pushed more slowly stands.

# Cushions
COMFORT = 0.24  # Sizes between rims at which one wakes...
RANK_COMFORT = 0.2  # ...and in the ranks of a group, whose places may be closer.
COMFORT_FADE = 0.25  # It is no larger than this share of the way left, so that goals may lie side by side.
SPRING = 2.4  # Top speeds for each size of depth.
STIFFNESS = 21.5  # A second: how quickly it acts.
UNYIELDING = 14.0  # The weight of one that does not heed it, where an equal's is 1.
LEAST_LOAD = 1e-3  # A cushion of less weight disturbs nobody.
RESTING_MASS = 0.4  # A factor, so that a walker gets through those who stand.
TOLERATED_OVERLAP = 0.01  # Those at rest leave it alone, so that clusters come to rest.
SQUEEZE_TIME = 0.5  # Seconds stuck after which it keeps no distance from what will not move.

# Queueing. Even pressure would build arches.
PATIENCE = 0.52  # In a slow queue the one behind gives this much more, and the one in front less.
FILE_SHARPNESS = 4.5  # How little it need be in front to count as that.
QUEUE_CLOSING = 1.1  # It wishes to close on a walker at these top speeds for each size of gap...
RESTRAINT = 0.35  # ...and gives up this share of the rest.
CRAWL = 0.5  # In a press its speed is limited to this share...
PICK_UP = 2.2  # ...plus so many times the speed that it has.

# The guard
MOST_OVERLAP = 0.031  # No step may take a pair past it.
SQUASHED = 0.035  # Past this they part at once...
STACKED = 0.066  # ...and past this they were put on top of each other.
PILE = 2  # With so many such neighbours it is in a pile.
SCATTER = 0.25  # The share of its speed at which it then leaves the nearest.

# Dodging
CLEARANCE = 1.1  # Sizes by which it means to miss.
DODGE = 1.3  # How hard it dodges one who crosses its way, and half as hard as one who comes towards it...
DODGE_RESTING = 1.3  # ...and how hard one who stands.
SOON = 3.8  # Sizes added to the way until they meet, so that the urge is bounded.
CALM = 0.12  # The square of the share of its speed at which two hardly close.
MEANT = 0.3  # How far it foresees by its wish, and not by its velocity.
SHARPNESS = 4.0  # For each size of miss: how soon a side is chosen for good.
KEEP = 1.0  # Sizes by which one who comes towards it must be to its right, to be passed on the left.
DEAD_ON = 0.1  # Sizes of miss within which it has no side yet.
SWERVE = 2.5  # The tangent of the widest dodge.
LEAST_URGE = 0.02  # A share of its speed that is not worth leaving its line for.
GIVE_UP = 1.0  # Seconds stuck after which it no longer dodges those who stand.

# Walls
WALL_DISTANCE = 0.65  # Tiles beyond its disc at which it notices one.
ALONG_WALL = 0.1  # Tiles that it may go, beyond the gap, before it looks whether the wall has ended.
WALL_TIME = 0.03  # Seconds in which a glider closes most of its gap to one.
WALL_PLAY = 0.001  # Tiles by which a disc that exactly fits a gap may aim into its walls, or it would stick.
LEAST_STRIDE = 0.02  # Tiles that it may go in a step, however many walls it touches.
BY_WALL = 0.1  # Tiles within which a wall turns an agent, and leaves it no side to step to.
BACK_TO_WALL = 0.02  # Tiles within which it may leave it no way to back out by.
HEAD_ON = 0.98  # The cosine from which it meets a wall too squarely to slide.
FACING_WALLS = -0.5  # The cosine below which two walls make a passage.
DEAR_MARGIN = 0.1  # Tiles that steering keeps between its centre and dear ground.

# Links
LANDING_PLACES = 20  # That it tries round an exit, out to five times its radius...
FAR_LANDING_PLACES = 80  # ...and if those are full, to fifteen.
LANDING_SIGHT = 1.0  # Tiles of its way on that should be clear from one.
LANDING_DENSITY = 6  # Places tried for each radius further out.

# Lateral bias: how far an agent bears to the right of its path, as a tangent.
COUNT_EVERY = 0.15  # Seconds between counts of the traffic...
SURVEY_EVERY = 0.4  # ...and between one agent's looks at that.
TRAFFIC_SIGHT = 28.0  # Tiles of its way on which oncoming traffic counts. A dense crowd is slow to make room.
STREAM = 1.4  # Oncoming agents to ignore. One may be itself, where its way turns back.
UNCOUNTED = 0.3  # More to ignore for each tile that they are off.
BIAS_EACH = 0.33  # The bias for each more.
MOST_BIAS = 5.0  # Its limit.
LEAST_BIAS = 0.2  # Below this, halving it is no use.
BIAS_ROOM = 1.1  # Tiles that must be clear that way...
WIDE_BIAS_ROOM = 4.5  # ...and if it leaves the others...
LANE_ROOM = 3.5  # ...so many already.

# Passing, and width round corners
PASSING_SIGHT = 4.0  # Times their summed radii, from which it turns to pass a body.
BERTH = 0.08  # Tiles by which it clears that.
PASSING_CLEARANCE = 0.9  # The share of its clearance that must fit beside it.
SAME_WAY = 0.5  # The cosine between the ways of two in one stream...
ALONGSIDE = 0.7  # ...and of two who walk abreast.
FLOWING = 0.6  # With less progress it does not swing wide, which would only widen the jam.
WIDEST_SWING = 3.5  # Tiles from the corner at most.
SWING_BACK_OFF = 0.6  # What is left of a swing that does not fit.
LANE_WIDTH = 0.9  # Tiles between those who round it abreast.
ABREAST = 0.2  # Tiles to its side from which another is in the next lane, and not in its own.

# Clusters and ranges
ROUND_CLUSTER = 3.0  # A bias of nearly a right angle, to find a hollow...
CIRCLE_TIME = 3.0  # ...for at most these seconds.
ORBIT_LENGTH = 4.0  # Radii that it walks round a range in search of a gap: a good half circle.
PACKING = 0.7  # The share of an arrival cluster's area that discs can be expected to cover.

# Moving up
VACANCY_EVERY = 0.25  # Seconds between looks for free places...
MOST_CHARTS = 24  # ...and the most agents of a profile that look each time.
MOVE_UP_SIGHT = 8.0  # Cells from its goal or range beyond which an agent stays where it has settled.
LONE_SIGHT = 3  # Times that, for one that has been left with nobody near.
CHART_SPACING = 0.33  # Radii between the places that it tries.
TRAVEL = 0.5  # What each tile of the way to one counts, against a cell from the goal.
LEAST_GAIN = 1.5  # Radii by which one must be nearer...
ON_GOAL = 0.15  # ...unless it is within these cells of the goal.
HIDDEN_CELLS = 2.0  # How much further off a place counts as, if a wall hides the goal.
SMALL_CLUSTER = 3.0  # Cells from the goal, beyond which a rim may be ragged...
RAGGED_RIM = 0.8  # ...by this share of the rest.
ELBOW_ROOM = 1.05  # Times the room that it needs, which a place must have...
FEW_BODIES = 10  # ...and with more than so many round the goal...
ROOM_EACH = 0.04  # ...this share more for each...
MOST_ROOM = 1.0  # ...up to this.
SHUT_OUT_TIME = 1.5  # Seconds without gain after which a walker asks if any nearer place is free...
SHUT_OUT_REACH = 4.0  # ...if it has fewer tiles than this to go.
MOST_MOVES_UP = 8  # That get it no nearer.
NEW_CLUSTER = 2.0  # Cells further off than it has been, from which it starts afresh.

# Changing places in a passage
LONGEST_PASSAGE = 24  # Cells that it follows one for, to find its end.
BEND = -0.5  # The cosine of the sharpest turn that it follows.
LAY_BY = 1  # Cells beyond that end to which it backs off, and one more for each eviction...
FURTHEST_LAY_BY = 5  # ...up to this, or it would shove others far and wide.

# Right of way. Priorities are seconds of seniority.
STUCK_PATIENCE = 1.0  # Seconds for which a stuck agent waits before it insists on crossing another's way.
TIE_BREAK = 0.01  # Seconds of seniority that tell apart those ordered together.
FOLLOWERS_DEFER = 100.0  # So that they never shut their own leader in.
BARRED_DEFER = 1e4  # For those who wait at a body that will not move, so that they shut nobody in.
BARRED_STEP = 0.06  # So a queue there is known to be one for 16 places.
INHERIT_TIME = 0.8  # Seconds. Each heir takes a step off, so no inherited priority outlives its owner.
HEAVIER = 2.0  # The ratio of masses that decides who gives way.
HELD = 0.08  # In the open it gives way with less progress than this...
AGAINST = 0.3  # ...to one whose way has less than this cosine with its own...
BEARING = 0.55  # ...and more than this with the line to it...
INSIST_TIME = 4.0  # ...or to one that has been stuck for these seconds.
SWEPT = -0.05  # With less headway than this it stops giving way in the open, or a stream would carry it off.
ONCOMING = -0.3  # The cosine below which two meet, and do not just cross.
DEAD_AHEAD = 0.4  # The cosine of the bearing within which one is in the way...
WEDGING = 0.05  # ...of one that has stopped...
WEDGING_AT_REST = -0.1  # ...and likewise, if it rests itself.
PINCHED = 0.01  # With less progress, one is held fast and not just in a queue.
BESIDE = 0.6  # The cosine of the bearing beyond which it is neither ahead nor behind.
YIELD_TIME = 0.2  # Seconds for which one meeting makes it give way.
OWN_SIDE = 0.7  # How strongly one that yields prefers its own right, so that jams sort into lanes.
RESTING_RETREAT = 0.2  # One at rest mostly steps aside: driven ahead, it would have to come back past.
LEAST_RETREAT = 0.1  # A shorter vector gives no way to back out by.
DEAD_END_TIME = 2.0  # Seconds without room to give way, after which it is the other's turn.
WALLED_HASTE = 7.0  # How many times as fast those pass for one long stuck with a wall at its back.
RELIEF = 2.0  # How many times as fast as it builds up, being cornered is forgotten.
AT_ONCE = 1.5  # Times the wait in a dead end, so that the wait is over at once.
