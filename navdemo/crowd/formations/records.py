"""What a member of a group keeps. A crowd has no such array until it has had a group."""

from navdemo._kernel import Record
from navdemo.crowd.agents.fields import Byte, Serial, Size, SizeOrInf
from navdemo.crowd.agents.records import Arguments
from navdemo.crowd.following.records import Follower


class Station(Record):
    """How it keeps its place on the march. Distances along the route are in tiles."""

    target: Serial  # The one that all this is for.
    route: Serial  # Likewise.
    offset: complex  # Of its place from the middle, as the shape is turned now.
    top_speed: Size  # On the ground that it is on, or 0 until it has marched.
    lane: float  # How far it has come, by where its place would be...
    abreast: float  # ...and by where it is itself.
    sighted: float  # How far along the route it last looked.
    look_at: SizeOrInf
    least_left: SizeOrInf  # The nearest to its place that it has been...
    gained_at: float  # ...and when.
    absence: SizeOrInf  # Seconds for which it finds its own way, the next time that guidance gets it nowhere.
    restarts: Byte  # Group orders in a row that were replaced before they had a route.
    in_file: bool  # It has left its lane, to get past a wall.
    squeezed: bool  # A wall parts its place from the middle.


class Marcher(Follower):
    order: Arguments
    station: Station
