"""Numbers that packages share. Lengths are tiles, times seconds, and progress a share of top speed."""

# Bodies and walls
DEFAULT_RADIUS = 0.3  # Tiles: one fits a one-tile gap with ease, and two cannot pass in it.
LEAST_RADIUS = 0.05  # Tiles. Sliding takes strides shorter than the radius.
HEXAGON_CLEARANCE = 0.28  # Tiles at most. A path may lead through a gap of one side, which is 0.577.
HEXAGON_LEAN = 0.7  # Tiles that a ring of leaning hexagons adds, at least.
MOST_STRETCH = 1.5  # The most steps of the lattice in one tile of the ground.
TELEPORT = 2.0  # Tiles. Moved further than this by the game, an agent needs a new path.
ROUNDING = 0.25  # Tiles. Set this near to where it has just walked, an agent has only had its place rounded.
ESCAPE_PATIENCE = 40_000  # Cells read in seeking a way out that crosses no older wall.
ESCAPE_SAMPLES = 4  # To a tile, along a way out.
SLIDES = 4  # Towards a node, to tell whether walls let a disc get there.
SAMPLE_READS = 3  # Cells read, as work, for each sample.

# Avoidance
BIN = 2.0  # Tiles: about the reach of a search for neighbours, which then reads three rows of bins.
TOUCHING = 0.05  # Tiles between rims at which they are jostled.
SLOWER = 0.85  # One with less than this share of an agent's speed is worth overtaking.
HEAVY = 4.0  # The mass from which a resting agent makes way for nobody.
LEAST_TURN = 0.05  # The sine of a bend below which paths do not converge on it.
LEAST_PACE = 0.03  # Below this share of its speed an agent may as well stand.

# Dear ground
DEAR_GROUND = 4.0  # Steering keeps off ground that costs this many times that of its path.

# Detours
DETOUR_REACH = 128  # Cells that a local search may stray.
DETOUR_NODES = 8000  # Where it gives up.
DETOUR_GREED = 1.3  # The weight of a local search's heuristic.
DETOUR_BACK_OFF = 1.5e-3  # Seconds more for each node of a search that failed.

# Zones
ZONE_SAMPLE = 0.05  # Tiles between looks along a step. A corner clipped by less may go unreported.

# Asking for paths
QUERY_SHARE = 2  # Making queries takes one part in so many of the budget.
MOST_RESTARTS = 2  # Searches abandoned in a row, before one is left to finish.

# Right of way. Priorities are seconds of seniority.
PASSAGE_PRIORITY = 10.0  # For being in a narrow passage: those inside are let out first.
LONG_PATIENCE = 3.0  # Seconds stuck after which it is let by even a heavier one, or one that is swept along.
UNYIELDING = 1e7  # For one that is steered or on rails, and so makes way for nobody.
