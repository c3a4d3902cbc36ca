"""Among true walls: the node that serves a point, and the points that a path of nodes comes to."""

import math

from navdemo._checks import Point
from navdemo._kernel import Ints, kernel, subkernel, subroutine
from navdemo._kernel.vectors import NOWHERE, Vector, norm, pair, unit
from navdemo.crowd.agents.profile_data import (
    ProfileData,
    has_gravity,
    is_fitted,
    node_of,
    node_under,
    stand_at,
    to_ground,
    to_world,
)
from navdemo.crowd.following.corridor import (
    BY_DERIVED_LINK,
    CLOSED,
    CUTS_CORNER,
    LINK,
    SQUEEZE,
    WALK,
    node_beside,
    way_between,
)
from navdemo.grid.fitting.chart import settled
from navdemo.grid.fitting.lanes import explore, find_visit
from navdemo.grid.fitting.stands import is_bent
from navdemo.grid.fitting.ways import (
    Place,
    go_by_lane,
    go_round,
    node_serving,
    place_at,
    place_of,
    put_waypoint,
)
from navdemo.grid.plane import OFF_MAP
from navdemo.grid.platforms.scene import middle_over, mirrored
from navdemo.grid.platforms.stands import feet_near, node_below
from navdemo.grid.walls.convex import reach_of
from navdemo.grid.walls.ground import cell_under, distance_between, has_edges
from navdemo.grid.walls.room import room_near
from navdemo.grid.walls.sweep import PLAY, can_pass, in_wall
from navdemo.search.local_search import step_between, take_step

APPROACH = 1.0  # Tiles out of range, from which a node may still lead into it.
_INTO_RANGE = 1e-3  # Tiles, so that rounding does not leave it outside.
_ROOM_REACH = 2.0  # Times its body's reach, within which a place with room stands for one without.
_SHALLOW = 0.25  # Tiles into a shape at which a goal still counts: a free cell's middle may be in a post.


@subroutine
def landing_for(profile: ProfileData, point: Vector) -> tuple[Vector, bool]:
    """The nearest place with room, or else the point; and whether to be there is to be at that point."""
    ground = profile.ground
    place, fits = settled(ground, point)
    if fits or ground.floor[cell_under(ground, point)] == math.inf:
        return place if fits else point, fits
    reach = _ROOM_REACH * reach_of(ground.hull, ground.hull.radius)
    world = pair(to_world(profile, point))
    distance, x, y = room_near(ground, ground.hull.radius + PLAY / 2, 1, world, reach + 0.5)
    place, fits = (
        settled(ground, to_ground(profile, complex(x, y))) if distance < math.inf else (point, False)
    )
    if not fits:
        return point, False
    if in_wall(ground, point):
        return place, distance <= reach_of(ground.hull, ground.hull.radius) + _SHALLOW
    return place, distance <= reach and can_pass(ground, place, point + unit(place - point) * PLAY)


@subkernel
def node_for(profile: ProfileData, point: Vector) -> int:
    """The one from which a body gets to a point on the ground, or as near as it can."""
    if has_gravity(profile) and norm(point) < math.inf:
        return node_below(profile.scene, mirrored(profile.scene, point)) or node_under(profile, point)
    return _true_node_for(profile, point) if is_fitted(profile) else node_under(profile, point)


@kernel
def node_for_pair(profile: ProfileData, point: Point) -> int:
    return node_for(profile, complex(*point))


@subroutine
def _true_node_for(profile: ProfileData, point: Vector) -> int:
    if not norm(point) < math.inf:
        return OFF_MAP
    finder = profile.finder
    return node_serving(profile.ground, finder, place_of(finder.fitting, landing_for(profile, point)[0]))


@subkernel
def node_for_world(profile: ProfileData, world: Vector) -> int:
    is_exact = is_fitted(profile) or has_gravity(profile)
    return node_for(profile, to_ground(profile, world)) if is_exact else node_of(profile, world)


@subkernel
def is_approached(profile: ProfileData, point: Vector) -> bool:
    """Whether a range may have room for a body and no node on that side: round a wall, or across a fence."""
    has_fences = is_fitted(profile) or (has_edges(profile.ground) and not has_gravity(profile))
    return not profile.tile_by_tile and (has_fences or in_wall(profile.ground, point))


@subkernel
def _steps_into_range(profile: ProfileData, node: int, point: Vector, radius: float) -> bool:
    steps = int(profile.moves.neighbour_mask[node])
    while steps:
        _, beside, steps = take_step(profile.moves, node, steps)
        if distance_between(profile.ground, stand_at(profile, beside), point) <= radius:
            return True
    return False


@subroutine
def place_in_range(profile: ProfileData, node: int, point: Vector, radius: float, clearance: float) -> Vector:
    """At a node or, if no other leads on into it, on the edge of a range. Or `NOWHERE`."""
    stand = stand_at(profile, node)
    distance = distance_between(profile.ground, stand, point)
    if distance <= radius + 1e-9:
        return stand
    if radius <= 0 or distance > radius + APPROACH or profile.moves.cost[node] == math.inf:
        return NOWHERE
    if not is_approached(profile, point) or _steps_into_range(profile, node, point, radius):
        return NOWHERE
    if has_gravity(profile):
        end = middle_over(profile.scene, feet_near(profile.scene, node, point.real))
        return end if distance_between(profile.ground, end, point) <= radius else NOWHERE
    edge = point + unit(stand - point) * (radius - _INTO_RANGE)
    has_room = can_pass(profile.ground, stand, edge, clearance)
    return edge if has_room and node_for(profile, edge) == node else NOWHERE


@subroutine
def share_lane(profile: ProfileData, start: Vector, end: Vector) -> bool:
    """Whether two points lie in one lane, and so need no node to get from one to the other."""
    finder = profile.finder
    one = place_of(finder.fitting, landing_for(profile, start)[0])
    if not one.piece:
        return False
    other = place_of(finder.fitting, landing_for(profile, end)[0])
    count = (
        explore(profile.ground, finder.fitting.stands, finder.visits, other.node, other.piece)
        if other.piece
        else 0
    )
    return find_visit(finder.visits, count, one.node, one.piece) >= 0


@subkernel
def _step(profile: ProfileData, count: int, node: int, beyond: int) -> int:
    """Between two that share a side, or can see each other."""
    finder = profile.finder
    end = stand_at(profile, beyond)
    if is_bent(finder.fitting.stands, node, step_between(profile.moves, node, beyond), beyond):
        return go_round(finder, count, end, beyond)
    return put_waypoint(finder.way, count, end, beyond)


@subkernel
def _hop(profile: ProfileData, count: int, node: int, beyond: int) -> int:
    """From one node of a path to the next. Returns the new count of waypoints, or 0."""
    finder = profile.finder
    moves = profile.moves
    stands = finder.fitting.stands
    onward = way_between(moves, node, beyond)
    if onward == BY_DERIVED_LINK:
        return go_by_lane(
            profile.ground, finder, count, place_at(finder.fitting, node), place_at(finder.fitting, beyond)
        )
    if onward == CUTS_CORNER and not (stands[node].is_charted or stands[beyond].is_charted):
        beside = node_beside(moves, node, beyond)
        count = _step(profile, count, node, beside)
        return _step(profile, count, beside, beyond) if count else 0
    if onward == LINK or (onward == SQUEEZE and not (stands[node].is_charted or stands[beyond].is_charted)):
        finder.way[count - 1].onward = onward
        return put_waypoint(finder.way, count, stand_at(profile, beyond), beyond)
    return 0 if onward == CLOSED else _step(profile, count, node, beyond)


@subkernel
def _set_out(profile: ProfileData, start: Place, nodes: Ints) -> tuple[int, int]:
    """Returns the count of waypoints or 0, and the index of the node that they have got to."""
    finder = profile.finder
    put_waypoint(finder.way, 0, start.point, start.node)
    is_charted = start.node == nodes[0] and finder.fitting.stands[start.node].is_charted
    walks_on = len(nodes) > 1 and way_between(profile.moves, nodes[0], nodes[1]) == WALK
    if is_charted and walks_on and not start.piece:
        count = go_round(finder, 1, stand_at(profile, nodes[1]), nodes[1])  # Its own stand may lie behind it.
        if count:
            return count, 1
    latest = min(len(nodes) - 1, 1) if start.piece else 0  # Its lane may be the first hop.
    for index in range(latest, -1, -1):
        count = go_by_lane(profile.ground, finder, 1, start, place_at(finder.fitting, nodes[index]))
        if count:
            return count, index
    return 0, 0


@subroutine
def thread(profile: ProfileData, nodes: Ints, start: Vector, end: Vector) -> tuple[int, int]:
    """Fill `finder.way` from one `settled` point to another by way of some nodes, as far as it can.

    Returns how many waypoints it has, which is 0 if `start` does not lead to the nodes; and how many of the
    nodes it has passed, which is one more than there are if it has got to `end`.
    """
    ground = profile.ground
    finder = profile.finder
    first = place_of(finder.fitting, start)
    last = place_of(finder.fitting, end)
    put_waypoint(finder.way, 0, start, first.node)
    if (first.piece and last.piece) or (len(nodes) == 1 and first.node == last.node):
        whole = go_by_lane(ground, finder, 1, first, last)
        if whole:
            return whole, len(nodes) + 1
    count, index = _set_out(profile, first, nodes)
    while count:
        if index == len(nodes) - 1 or (index == len(nodes) - 2 and last.piece):
            whole = go_by_lane(ground, finder, count, place_at(finder.fitting, nodes[index]), last)
            if whole or index == len(nodes) - 1:
                return (whole, len(nodes) + 1) if whole else (count, len(nodes))
        further = _hop(profile, count, nodes[index], nodes[index + 1])
        if not further:
            return count, index + 1
        count = further
        index += 1
    return 0, 0
