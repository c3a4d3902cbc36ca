"""The ways of moving. Each is a folder with a `Mover`, and a crowd has one of them."""

from navdemo.crowd.movers.discs import DiscMover
from navdemo.crowd.movers.line import LineMover
from navdemo.crowd.movers.mover import Mover
from navdemo.crowd.movers.tiles import TileMover

MOVERS: tuple[type[Mover], ...] = (DiscMover, LineMover, TileMover)
