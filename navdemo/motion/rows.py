"""The record that holds one agent. Lengths are tiles on the ground, except in fields named `world`."""

import enum
from typing import Annotated, TypeAlias

import numpy as np

from navdemo._kernel import Records


class Status(enum.IntEnum):
    """What an agent is doing, or why it stands still."""

    IDLE = 0
    WAITING = 1
    MOVING = 2
    BLOCKED = 3
    ARRIVED = 4
    STOPPED_SHORT = 5
    NO_PATH = 6


IDLE, WAITING, MOVING, BLOCKED, ARRIVED, STOPPED_SHORT, NO_PATH = map(int, Status)
NO_ORDER, GO_TO, PATROL, FOLLOW, GO_TO_NEAREST, FLEE, WANDER = range(7)
NO_EVENT, ARRIVAL, FAILURE = range(3)
NO_OUTCOME = 255
NOBODY = -1
NOT_URGENT = 1 << 30

# Neighbours read these, so they come first and share cache lines.
_BODY = [
    ("x", "f8"),
    ("y", "f8"),
    ("radius", "f4"),
    ("vx", "f4"),  # Its own walking in the last step.
    ("vy", "f4"),
    ("drive_x", "f4"),  # The unit direction in which it is trying to go; zero at rest.
    ("drive_y", "f4"),
    ("flow", "f4"),  # The share of its full speed that it has lately made good.
    ("give", "f4"),  # How readily a contact moves it; 0 is not at all.
    ("yielding", "f4"),  # Seconds for which it will still give way.
    ("claim", "f8"),  # Its right of way: its own rank, or a better one that it carries for another.
    ("claim_left", "f4"),  # Seconds until a carried claim lapses.
    ("awake", "?"),
    ("walking", "?"),  # It has a route and is not pausing.
    ("narrow", "?"),  # Walls on both sides leave no room to pass it.
    ("status", "u1"),
]
_STEERING = [
    ("speed", "f8"),
    ("clearance", "f8"),  # The radius that walls see.
    ("aim_x", "f8"),  # Where step `via` lies.
    ("aim_y", "f8"),
    ("shove_x", "f8"),  # What contacts have moved it by, before walls have their say.
    ("shove_y", "f8"),
    ("from_x", "f8"),  # Where it began this step.
    ("from_y", "f8"),
    ("rank", "f8"),
    ("next_vx", "f4"),  # The velocity chosen for this step, if it `swerves`.
    ("next_vy", "f4"),
    ("heading_x", "f4"),
    ("heading_y", "f4"),
    ("veer", "f4"),  # How far it bears right of its route, as a tangent.
    ("look_in", "f4"),  # Seconds until it next checks what it can see of its route.
    ("cornered", "f4"),  # Seconds for which it has had no room to give way.
    ("think_in", "f4"),  # Seconds for which its chosen velocity can stand.
    ("room", "f4"),  # How far it can go in any direction and be sure to touch no wall.
    ("circling", "f4"),  # Seconds that it has spent looking for a hollow in a huddle.
    ("calm", "f4"),  # Seconds since anything moved it.
    ("wall_x", "f4"),  # The unit normal of the nearest wall, and the gap to it; inf if there is none.
    ("wall_y", "f4"),
    ("wall_gap", "f4"),
    ("other_wall_x", "f4"),
    ("other_wall_y", "f4"),
    ("other_wall_gap", "f4"),
    ("escape", "i4"),  # The node by which it is leaving a wall, or 0.
    ("thoughts", "u1"),  # Counts its choices of velocity.
    ("swerves", "?"),
    ("jostled", "?"),  # It touches another agent.
    ("settles", "?"),  # It has come against agents that fill its goal.
    ("stirred", "?"),  # It moved this frame.
    ("jumped", "?"),
]
# Indices are into the pool of steps. passed <= via <= aim <= smoothed <= last.
_ROUTE = [
    ("passed", "i4"),  # The waypoint behind it.
    ("via", "i4"),  # The step it makes for: `aim`, unless it was pushed out of sight of that.
    ("aim", "i4"),  # The waypoint ahead.
    ("smoothed", "i4"),  # The last waypoint known so far.
    ("last", "i4"),
    ("block", "i4"),  # Where its steps begin. A slot keeps its block from one agent to the next.
    ("length", "i4"),  # The steps of the path as it was delivered.
    ("block_power", "u1"),
    ("outcome", "u1"),
    ("routed", "?"),
    ("on_leg", "?"),  # It is on a line known to be clear, so walls need no checking.
    ("must_join", "?"),  # Its waypoints are void, and it has to find its place between `passed` and `aim`.
    ("final", "?"),  # The end of the route is the end of the order.
    ("seen", "i8"),  # The version of the map that it was last checked against.
    ("end_x", "f8"),
    ("end_y", "f8"),
    ("spot_x", "f8"),  # Where it came to rest.
    ("spot_y", "f8"),
    ("beyond", "f8"),  # The route's length after `aim`.
    ("remaining", "f8"),
    ("least_remaining", "f8"),
    ("held", "f8"),  # Seconds without progress.
    ("cost", "f8"),
]
_ORDER = [
    ("order", "u1"),
    ("event", "u1"),
    ("closest", "?"),
    ("told_arrival", "?"),
    ("told_failure", "?"),
    ("owns_goal", "?"),  # It stopped on the goal itself, and goes back there after making way.
    ("ousted", "?"),  # It made way for another that was only going back to its own goal.
    ("oustings", "u1"),  # How many times in a row.
    ("settled", "?"),  # A follower that is as near as it can get.
    ("wants_route", "?"),
    ("pending", "?"),
    ("outdated", "?"),  # The pending search is for an earlier order.
    ("restless", "u1"),  # Reasons to replan that have come in quick succession.
    ("tempted", "?"),  # An edit may have opened a better way.
    ("deferred", "?"),  # It will ask for a new route a little later.
    ("restarts", "u1"),  # Searches abandoned since the last answer.
    ("start", "i4"),
    ("goal_node", "i4"),
    ("question", "i4"),  # Tells whether a new order needs a new search; -1 if it always does.
    ("urgency", "i4"),  # Steps that it can still take on a route that is being replaced.
    ("leader", "i4"),  # The slot that it follows.
    ("leg", "i4"),  # Counts patrol legs and wanders.
    ("failed_legs", "i4"),
    ("priority", "i4"),
    ("goal_x", "f8"),
    ("goal_y", "f8"),
    ("asked_x", "f8"),  # The goal when it last asked for a route.
    ("asked_y", "f8"),
    ("prompted_at", "f8"),  # On the swarm's clock.
    ("asked_at", "f8"),
    ("reach", "f8"),  # The order's `within` or `distance`.
]
# What the game writes, with flags that say so.
_INPUT = [
    ("placed", "?"),
    ("resized", "?"),
    ("reordered", "?"),
    ("disturbed", "?"),  # A wall may now overlap it.
    ("displaced", "?"),  # The game has moved it since its order was given.
    ("group", "i4"),
    ("entity", "i8"),
    ("world_x", "f8"),
    ("world_y", "f8"),
    ("world_speed", "f8"),
    ("world_radius", "f8"),
    ("world_reach", "f8"),
    ("world_goal_x", "f8"),
    ("world_goal_y", "f8"),
    ("world_home_x", "f8"),  # Where it was when it got its order.
    ("world_home_y", "f8"),
    ("world_push_x", "f8"),
    ("world_push_y", "f8"),
    ("world_known_x", "f8"),  # What the game's own position component last held.
    ("world_known_y", "f8"),
]


ROW = np.dtype(_BODY + _STEERING + _ROUTE + _ORDER + _INPUT, align=True)
Rows: TypeAlias = Annotated[Records, ROW]


def _blank() -> Records:
    row = np.zeros(1, ROW)
    for name in ("world_x", "world_y", "world_radius", "world_goal_x", "world_goal_y"):
        row[name] = np.nan
    row["remaining"], row["outcome"], row["leader"], row["heading_x"] = np.inf, NO_OUTCOME, NOBODY, 1
    return row


BLANK = _blank().tobytes()


def rows_from(data: bytes) -> Records:
    """Writable rows. numpy copies records field by field, which is a hundred times slower than this."""
    return np.frombuffer(bytearray(data), ROW)
