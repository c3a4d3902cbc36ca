"""Tuning numbers. Lengths are tiles, times seconds, and progress a share of top speed."""

# Following a leader
LEADER_FRAMES = 8  # For which a leader that has moved is on the move: physics may tick slower than frames.
TRAILING_DEPTH = 0.3  # The share of the range over which a follower's pace falls to nothing.
LONGEST_CHAIN = 8  # Of followers of followers, that it looks along. It may be a ring.
LEAST_DROP = 0.9  # Tiles, that a leader in the air may mean to clear...
LONGEST_LEAP = 1.5  # ...within these seconds.
LEADER_MEMORY = 0.15  # Seconds over which its velocity is averaged.
CUT_OFF_LAG = 1.5  # Tiles behind the end of a partial path at which it has its leader's speed.
LEAST_DRIFT = 0.1  # The share of its speed at which that end must move, or it simply waits at each.
LEAST_LAG = 0.5  # Times that lag, under which it slows no more...
MOST_LAG = 2.0  # ...and over which it hurries.

# Places by a leader. A turn is in bearings, of which a quarter turn has 1.
CLOSED_IN = 0.5  # Tiles out of range, within which it gives no ground to a foe.
LEAD_TIME = 0.4  # Seconds in which it means to be at its place.
PLACE_PACE = 0.4  # The least, for one that is not keeping up with a leader.
ON_PLACE = 0.15  # Tiles.
PLACE_PATIENCE = 0.8  # Seconds of getting no nearer, after which it gives a place up...
MOST_TRIES = 3  # ...and how often it sets out for one while its leader stands.
LEAST_BAND = 0.1  # Tiles between the least distance and the most.
BACK_OFF = 0.75  # Tiles past the least, to which it backs off.
BACK_OFF_TURNS = 6  # That it tries to each side, up to a quarter turn.
RING_SHARE = 0.8  # Of its range: the radius of a ring...
TIGHT_RING = 0.6  # ...and the share of that where a wall is in the way.
RING_REACH = 4.0  # Tiles beyond its range from which it has a side.
OFF_SIDE = 0.3  # Radians from its side at which one at rest moves round.
WIDEST_CHORD = 0.6  # The turn round a ring that it cuts across.

# A point that moves from one order to the next
TRACKING_GAP = 0.05  # Seconds, beyond a frame, by which two such orders may be apart.
INTO_RANGE = 1.03  # Times as far as it needs, that it goes.
SIGHT_LEAD = 0.6  # Seconds for which one that must see a moving point means to keep it in sight...
SIGHT_LOOKS = 8  # ...and the places at which it tries that.
TRACKING_SIGHT = 1.5  # Tiles from the edge of its range within which it needs no search on open ground.
SAME_THREAT = 1.0  # Tiles that one may move, before a flight from it is planned again.
FLIGHT_SLACK = 0.1  # Tiles short of its distance that one keeps on a route, or it would keep halting.
FLIGHT_TIME = 0.2  # Seconds in which it means to make up any more than that.
FLIGHT_TURNS = 5  # That it tries to each side of a wall, within a quarter turn...
FLIGHT_HALVINGS = 6  # ...before it looks for the least.
LEAST_AWAY = 0.2  # The share of its speed that such a way must gain.

# Strolls within a tile
SPOT_DRAWS = 12  # Places drawn for one. Even in a corner, one is mostly open.

# Pacing
SHORTEST_LEG = 0.3  # Seconds. After two that something has cut shorter...
CRAMPED_REST = 1.0  # ...it rests for so long, and does not shake.

# Steering
HORIZON = 4096.0  # Tiles ahead that it makes for.
AT_REST = 1e-9  # The length of a direction that means none.

# Rests
MOST_LATENESS = 0.25  # Seconds that the next one makes up.
