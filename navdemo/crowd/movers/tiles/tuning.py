"""Tuning numbers. Lengths are tiles, times seconds, and progress a share of top speed."""

# One agent to a tile
PASSAGE_SIGHT = 64  # Cells along a passage in which it looks for a side exit.
PUSH_PATIENCE = 2.5  # Seconds without gaining ground, after which it goes round those who rest.
SWAP_PATIENCE = 4.0  # Seconds without gaining ground, for which it tries backing out and pushing in turn.
HOLLOW_NODES = 200  # That it tries round a cluster, for a place nearer to its goal.
SEATING_NODES = 100_000  # For each profile in one frame, to part piles.
TILE_SEARCH_NODES = 10_000  # In one frame, to go round bodies.
LANDING_REACH = 5  # Cells from a link's exit within which it lands, if that is taken.
AT_DOOR = 2.5  # Tiles from an end of a link, within which one may be about to come through.
MOST_ROUNDS = 64  # Steps that an agent may take in one frame.

HOLLOW_SIGHT = 1.5  # Tiles towards its goal that must be clear from a hollow.
HIDDEN_CELLS = 4.0  # How much further off a place counts as, if they are not.
HOLLOW_DETOUR = 3.0  # Cells further from its goal that it may go, on its way to a hollow.
DEAREST_HOLLOW = 60  # Steps that the way to one may be worth, so that mud is crossed and lava is not.
SHOVE_PRICE = 3  # Steps that it would rather walk than push one who rests.
FEW_SHOVES = 3  # After which it goes round those who rest, if it can...
MOST_SHOVES = 6  # ...and after which it stays where it is. Two in a passage could push each other for ever.
WAY_AHEAD = 4  # Nodes of its way that an agent looks along, to keep it clear or to rejoin it.
SAME_GOAL = 0.5  # Tiles between two that count as one.
ON_GOAL = 0.6  # Cells from it, within which no other centre could be much nearer.
SHUT_OUT_REACH = 8  # Tiles from a taken goal within which one that gets no further may settle.
CLUSTER_REACH = 3  # Tiles beyond the far side of a range from which those in it count.
FILE = 8  # Tiles behind a leader on the move within which followers keep in file.
LOOK_AGAIN = 0.3  # Seconds after a search for a way round has failed.
CORNER_ROOM = 0.5  # Tiles from a corner within which one who stands fast keeps others from crossing it.
ON_LINE = 0.999  # The cosine between a step that was cut short and the next, if they are one.
