"""Tuning numbers. Lengths are tiles, times seconds, and progress a share of top speed."""

# Formations
LONGEST_RANK = 96  # Members. A longer line has more ranks.
SCATTERED = 2.0  # Spacings between neighbours, or across an empty strip, past which a group is closed up.
MOST_SWAP_TESTS = 400_000  # Pairs of members tried in assigning places: a full solution up to about 200.
WAY_ROUND = 2.1  # Tiles that a tree may add to the walk to a place. With more, it is beyond a wall.
ELBOW_ROOM = 0.3  # Tiles between the rims of a place that is moved and the rest, while there is room.
NUDGE = 3  # Cells by which a place may be moved, before it goes to wherever there is room.
ESCORT_DRIFT = 1.0  # Tiles that a point may move from one order to the next...
ESCORT_REACH = 2.0  # ...and be from the middle of a group that keeps up with it.

# Marching. Paces are shares of the slowest member's speed.
STATION_EVERY = 0.12  # Seconds between a member's looks ahead.
REJOIN_EVERY = 0.5  # Likewise, for a stray.
JOINING = 16.0  # Tiles beyond its place from which a member makes for the route, and not for its goal.
LEAD = 1.5  # Tiles along its lane at which a member aims, at least.
CATCH_UP_TIME = 0.5  # Seconds in which it means to make good its distance from its place.
PACE_TIME = 0.25  # Seconds in which it may slow from its full speed to none, or speed up.
HEAD_START = 3.0  # Tiles ahead of its place, beyond which a member is not with the group...
HEAD_START_TIME = 2.0  # ...and the seconds in which the group may take up the rest of its lead.
LEAST_WHEELING = 2.0  # Tiles on each side of a corner over which a shape turns, at least.
SLACK_IN_RANK = 0.25  # Tiles of lag that nobody waits for.
LAG_TO_WAIT = 1.0  # More tiles, for all to wait.
WAITING_PACE = 0.25  # The least in the open.
SQUEEZED_PACE = 0.8  # The least while walls narrow the formation.
OUT_OF_LANE = 1.0  # Tiles to the side from which a member hurries, though it is ahead.
TURN_ON_THE_SPOT = 1.3  # About the radians of a turn for which a vehicle stands.
LESSER_HASTE = 0.3  # How much being out of its lane hurries a member on one side, for 1 on the other.
QUEUE_PATIENCE = 2.0  # How much longer a stuck member keeps to its lane, for each walker that it touches.

WIDENING_BACK_OFF = 0.7  # What is left of a shift that does not fit.
LANE_CLEARANCE = 0.95  # The share of its clearance that must fit along a lane.
GENTLE_TURN = 0.5  # The cosine of one whose tip sees only one side of its wall.
LANE_LOOKS = 4  # From a lane to the route ahead...
LANE_SIGHT = 4.5  # ...spread over these tiles.
SIDESTEP = 0.6  # Tiles beyond its clearance by which a member steps round a tree.
HIDDEN_LEADS = 1.0, 0.6, 0.3, 0.0, -0.5  # Shares of its lead that it tries when a wall hides the way ahead.
MOSTLY_IN = 0.75  # The share of the way to the route that it tries before the whole.
ROW_GAP = 0.1  # Tiles between two who stand side by side on a floor.
