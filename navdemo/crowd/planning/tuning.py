"""Tuning numbers. Lengths are tiles, times seconds, and progress a share of top speed."""

# The frame
VALIDATE_SHARE = 4  # Checking against edits takes one part in so many of the budget.
DETOUR_SHARE = 2  # Likewise detours...
EARLY_SHARE = 4  # ...and searching for those who have ended an order with time left.

# Bodies and walls
FURTHEST_ESCAPE = 128  # Cells. It bounds the work for an agent lost deep in solid rock.

# Replanning
CAMERA_LAG = 2.0  # Tiles by which a point that moves with the agent may fall behind it.
ONWARDS = 0.7  # With less than this share of its walk towards that point, it is on its way round.
LONGEST_FRAME = 0.11  # Seconds, for which a follower's path must last.
PROMPTS_TO_COMMIT = 4  # After this many reasons to replan in quick succession...
COMMIT_TIME = 0.4  # ...it keeps to each path for this many seconds, so that it does not dither.
QUICK_SUCCESSION = 0.1  # Seconds between reasons to replan.
OPENING_DEADLINE = 2.0  # Seconds. Dear ground that is nearer in time goes before a possible short cut.
FEW_ORDERS = 12  # New in one frame.
LEAST_BATCH = 256  # Requests that a frame may make, however small its budget.
LEAST_SPARE = 8  # Searches for a better path that may always be in the queue at once.
MOST_OPENING_TESTS = 4000  # Past these, searching is cheaper than proving that no search is needed.

# Congestion. Delay is in tiles that an agent could have walked meanwhile.
MARK_EVERY = 0.1  # Seconds between markings of the map.
MARKS_TO_FADE = 3  # Markings for which a body stays on the map.
LEAST_MARK = 0.72  # Tiles round a body. One on a corner of cells must mark them too.
STAND_OFF = 1.5  # Seconds stuck after which a walker is a body to go round, for other teams.
JAMMED = 0.7  # A walker with less headway marks a jam.
MOST_DELAY = 10.0  # Of one cell of a jam.
DELAY_FADES = 5.0  # How much of that is forgotten in a second.
BODY_DELAY = 60.0  # Of a cell with a body that will not move, and so the longest way round one.

# Detours
DETOUR_EVERY = 1.2  # Seconds between an agent's looks ahead.
CLEAR_BACK_OFF = 0.02  # Seconds more for each tile that it saw to be clear.
NO_GAIN = 2.5  # Tiles. One that is no nearer than this after a detour waits twice as long for the next...
MOST_REPEATS = 5  # ...up to so many times.
DETOUR_FRAMES = 16  # To go round them all.
DETOUR_SIGHT = 110.0  # Tiles of its way that it looks along.
SURVEY_OVERHEAD = 8  # Tiles, as work.
WORTH_A_SEARCH = 8.0  # The least delay in a jam for which it looks for another way.
JAM_ENDS = 0.5  # What each tile takes off the delay of the jam that a way is in.
LEAST_WEIGHT = 1.1  # How much an agent minds delay...
WEIGHT_SPREAD = 0.8  # ...which is unequally, or all would turn at once.
LEAST_SAVING = 3.0  # What another way must save...
SAVING_SHARE = 0.25  # ...plus this share of the delay, so that nobody dithers.
BOTTLENECK = 3  # Cells round the head of a jam that another way must keep out of.
STRAIGHT_DELAY = 1.2  # How much more a straight line may have than the nodes that it stands in for.
DEAREST_STEP = 1e4  # So that a price fits an integer.

# Ranges and claims
CLAIM_TURN = 1 / 64  # Seconds between the new searches of those who were beaten to one point.
REVIEW_CLAIMS_EVERY = 1.0  # Seconds.
CLAIM_PATIENCE = 5.0  # Seconds for which one that gains no ground keeps its claim...
CLAIM_GRACE = 1.0  # ...and for which others then have the first choice.

# Queues for links
SHARE_OUT_EVERY = 0.5  # Seconds.
QUEUE_SIGHT = 16  # Nodes before a link from which an agent counts as in its queue...
REJOIN_NODES = 8  # ...and after it, by which another way must be back on its path.
STUCK_AT_LINK = 0.4  # Seconds after which one who stands on an end is taken to stay there...
SHUT_OUT_WAIT = 10.0  # ...for these.
WORTH_A_CHANGE = 0.5  # Seconds that another link must save.
LINK_SEARCH_NODES = 3000  # Where a search for the way to one, or from it, gives up.

# Following from afar
LAST_STEP = 1.5  # Tiles: a diagonal.
STALE_GOAL = 2.0  # Tiles from its leader at which a route's end is renewed, if the budget has room...
STALE_GOAL_AT_REST = 0.3  # ...and once that has stopped. Its followers must gather round one point.

# Lines from cell to cell
LINE_NODES = 24  # That are laid at once.
LEAST_GAIN = 0.3  # The share of a steered step that must be the way that it is steered.
OFF_LINE = 0.75  # Cells from the line that count as leaving it.

# The end of a partial path among true walls
APPROACH_HALVINGS = 6  # In the search for the wall.
LEAST_APPROACH = 0.3  # Tiles that it must gain, to leave its node.
