"""The tuning numbers of `search` and `navigation`. They trade time, memory and waiting, never exactness."""

# The open list
BUCKETS = 4096  # Enough that few searches outgrow them, and few enough to stay in the processor's cache.
OPEN_LIST_CAPACITY = 4096  # Entries at first. It doubles when it runs short.
FLOOD_BUCKET_WIDTH = 1.0  # Least step costs. Up to 1, a flood expands no node twice.
# Likewise. On weighted ground A* expands many nodes twice from 1/16 up, and passes many empty buckets from
# 1/64 down.
SEARCH_BUCKET_WIDTH = 1 / 32

# Jumps and heuristics
LONGEST_SCAN = 24  # Nodes. Beyond this the heuristic gets a say, so that open ground is not scanned in vain.
MOST_SHORTCUTS = 16  # Links. With more, visiting each for every node costs more than it saves.
LANDMARK_SCALE_SAMPLE = 4096  # Nodes whose distances set the unit: quick to sort.
LANDMARK_SCALE_PERCENTILE = 98  # Of those. A few very dear cells beyond it must not coarsen the unit.
LANDMARK_LEAST_SCALE = 64  # Least step costs, for a sample that says too little.
LANDMARK_UNIT_PLAY = 0.7, 1.2  # The range, round the number of units that just fits, in which to choose.
# An island this many times smaller than the largest gets no landmarks. If a tunnel joined it to the rest, its
# own would pull all distances down.
LEAST_ISLAND_SHARE = 32
LANDMARK_WEAR_SHARE = 50  # Measure again once one node in this many is dearer: the bounds have gone slack.
LANDMARK_CALM_UPDATES = 120  # But wait until nothing has become cheaper for this long.
LANDMARK_PROMPT_REPAIR_NS = 30_000  # Given straight after an edit. Most repairs need no more.

# Sliced work
SLICE_LEAST = 8  # Items in a slice beyond those that the budget pays for, so that a small one gets on.
SLICE_MOST = 1 << 16  # Items, so that a slice's temporary arrays stay in the processor's cache.

# Tables
MOVE_TABLE_AT_ONCE = 100_000  # Visits made when a table is first asked for: enough for a map of 100 x 100.
LARGEST_UNPREPARED = 1 << 16  # Nodes of a map whose tables are left until something needs them.
MOVE_TABLE_SHARE = 2  # A table that is not built gets one part in this many of an update, before any request.
JUMP_SLICE = 4096  # Nodes listed at a time, so that few are listed in vain when the budget runs out.
MOST_REPAIRED_CHUNKS = 8192  # Listing the nodes of more would take over a frame, so it redoes the whole map.
LABEL_SLICE = 4096  # Nodes labelled at a time, each of which needs a spare label.
NODES_PER_SPARE_LABEL = 64  # Repairs may use up a label for this many nodes before regions are rebuilt.
REBUILD_SHARE = 16  # Regions rebuild once one node in this many has changed: a repair costs that much more.
ALWAYS_REPAIRED = 16  # Nodes on top of that, as on a tiny map a rebuild's calls cost more than its nodes.

# Fleeing and wandering
# Cells. To be no dead end, a refuge must lead on as far again as was asked, within these limits.
FLEE_LEAST_LOOK_AHEAD = 4.0
FLEE_MOST_LOOK_AHEAD = 10.0
FLEE_LEAST_BERTH = 2  # Cells. Any nearer to the threat, every step must lead away from it.
FLEE_STRAIGHTNESS = 0.7  # The cost of a cell aside from straight away. Under 0.5, all flee along diagonals.
FLEE_OVERSHOOT = (
    0.1  # A share of the distance. Proving that no earlier stop is safe costs more than the rest.
)
FAR_FLIGHT = 64  # Cells, beyond which a flight's windows outgrow the processor's cache.
FLEE_PATIENCE = 48  # Nodes for each cell to the horizon. After more, flooding from the threat is quicker.
WANDER_FARTHEST = 24  # Columns and rows: the longest stroll, however wide the disc.
WANDER_DRAWS = 8  # Places drawn for one stroll. Even in a corridor, one is mostly open.
WANDER_PATIENCE = 6  # Nodes for each cell to the place drawn: enough to get round a house.
LOCAL_GREED = 2  # The heuristic's weight. These paths need not be the cheapest.
# Times the cost of ordinary ground. Nobody chooses to stop on dear ground, and no wanderer enters it. Not
# even the cornered enter deadly ground.
DEAR_GROUND = 4.0
DEADLY_GROUND = 16.0

# Paths
LONGEST_DIRECT_PATH = 8192  # Cells that `find_path` has room for. A longer path takes a second call.

# Flow fields
# A field costs about one search for this many nodes of the map, so a goal gets one after that many requests.
FLOW_FIELD_NODES_PER_REQUEST = 2048
# The limits on that number.
FLOW_FIELD_FEWEST_REQUESTS = 8
FLOW_FIELD_MOST_REQUESTS = 128
MOST_FLOW_FIELDS = 32  # Whatever the memory: a moving goal leaves fields that nobody will ask for again.
FLOW_FIELD_GROWTH_NS = 60_000  # Work at a time, so that a field overshoots its farthest start by little.

# The cache
CACHE_MOST_CHECK_NS = 100_000  # A longer check would cost as much as searching again.
REMEMBERED_GOALS = 256  # The latest goals whose requests are counted, and likewise destinations.

# The queue
LEAST_BUDGET_SHARE = 4  # However much is owed, an update gets one part in this many, so the queue moves.
MOST_RESTARTS = 2  # Of a search that edits keep interrupting. Then it finishes, so that it cannot starve.
MOST_TRIES = 4  # Restarts in all, with those for answers that were past mending. The next ignores the budget.
# What mending a path may always take: enough to get round a cart. It is also the most for a path from a flow
# field, since one new field would serve all the others too.
MEND_NS = 50_000
# A priority is a head start in the queue. It grows with the priority but stays under this many updates, so
# a request that has waited twice as long goes before any newcomer.
LONGEST_LEAD = 60
HALF_LEAD_PRIORITY = 4  # The priority that gets half of that.
CATCH_UP_SHARE = 2  # Tables that are behind get one part in this many, while other profiles have work.
TRIAL_SHARE = 3  # Likewise the trials of new orders, while there is a backlog.
BACKLOG_LANDMARK_SHARE = 2  # Likewise landmarks, while there is a backlog that would repay them.
# It would if the searches to come cost this for each node of the map, which is about what measuring does.
BACKLOG_NODE_NS = 2_000
BACKLOG_SAMPLE = 8  # Answers, before their cost is taken to tell that of the rest.
TRIAL_NS = 250_000  # The most for one trial. It covers nearly any search that has landmarks.
BATCH_TRIALS = 3  # That may answer nobody. A batch's shortest go first, so the rest would do no better.
SHORT_ORDER = 48  # Cells: about as far as a flow field spreads in those trials.
TABLE_PATIENCE = 2  # Updates for which trials wait for tables, before they search without.
TRIAL_UPDATES = 30  # How long an order is new. After that a burst's failed trials would only slow it.
WAITERS_AT_ONCE = 32  # Of those who share a search, each of whom takes some Python.
LARGEST_FIELD_BATCH = 1 << 14  # Requests: as many as can be split by region within a budget.
BATCH_SLICE = 256  # Requests of a batch that one turn looks at.
LARGEST_UNBATCHED = 12  # Requests. Up to this many are quicker one by one than through numpy.

# Shares of `memory_mb`. At 256 they give a map of 1620 x 1620 28 landmarks, and a flow field.
LANDMARK_MEMORY = 0.65
FLOW_FIELD_MEMORY = 0.27
CACHE_MEMORY = 0.08
