"""Every budget price, in nominal nanoseconds.

They are estimates, set by hand from timings. No result depends on their being right, only how much a frame
takes on. `benchmarks/budget.py` shows how far the clock is from the budget for each kind of work.
"""

# Python's own overhead. Fixed prices below count the calls that they make.
CALL_NS = 2_000  # Python's share of one kernel call.
NUMPY_NS = 1_500  # One numpy operation on a short array.
TOUCHED_BYTES_PER_NS = 2  # Of a searcher's new memory, which takes a page fault.

# A* and Dijkstra's flood
PUSH_GOAL_NS = 130  # Each goal of a search that has many: two cache misses and the heuristic.
FIRST_FLOOD_NODE_NS = 4  # For each node of the map: the page faults of a flood in new memory...
FIRST_FLOOD_SHARE = 3  # ...which add one part in this many to its first steps, where they fall thickest.
POP_NS = 20  # Taking an entry from the open list.
RELAX_STEP_NS = 14  # One neighbour in a flood, which has no heuristic.
RELAX_JUMP_NS = 62  # One jump point or link in A*: a cache miss and the heuristic.
SCAN_NODE_NS = 4  # Each node that a jump passes when its distance is not in the table.
TRACE_SEGMENT_NS = 25  # Following one parent, which is a cache miss.
TRACE_NODE_NS = 1  # Writing one node of a path.
NODES_COPIED_PER_NS = 2  # Where a path joins one that was traced before.

# The closest reachable node, fleeing and wandering
CLOSEST_SLICE_NS = CALL_NS + 2 * NUMPY_NS
CLOSEST_ROW_NS = 24  # Working out which part of a row could be near enough.
CLOSEST_NODE_NS = 3  # Measuring one node's distance from the goal.
SORT_TIES_NS = 10 * NUMPY_NS  # Ordering equally close nodes by row and column.
NEARBY_SLICE_NS = CALL_NS + 14 * NUMPY_NS
NEARBY_NS = 1_000  # Setting out on a flight or a stroll, in a part of the map that no cache holds.
NEARBY_FAILURE_NS = 10_000  # One that finds no path is seen to in Python.
LOCAL_NODE_NS = 130  # Expanding one node for the agent, which weighs the ground.
LOCAL_PATH_NODE_NS = 25  # Tracing one node of its path, and pricing it.
FLEE_THREAT_NODE_NS = 75  # Expanding one node for the threat.
FAR_FLIGHT_NODE_NS = 40  # On top of either, where the window is too large for the cache.
FLEE_RING_NODE_NS = 4  # Looking at one node round a threat that is in a wall.

# Keeping tables true to the map
TABLE_SLICE_NS = 20 * NUMPY_NS  # Building a move table...
TABLE_VISIT_NS = 3  # ...and each of the visits that it counts.
MAP_PAGES_NS = 10_000  # Getting memory from the system, and giving it back.
BYTES_FREED_PER_NS = 6
REPAIR_BEGIN_NS = 4 * NUMPY_NS  # Reading the journal...
REPAIR_CHANGE_NS = 50  # ...and each change in it.
# Catching up at once, as `find_path` weighs it against searching without the tables.
CATCH_UP_AS_SEARCH_NS = 1500 * LOCAL_NODE_NS
TABLE_NODE_AS_SEARCH_NS = LOCAL_NODE_NS * 3 // 2
CAUGHT_UP_NS = 4 * CALL_NS  # Reviewing the landmarks once a profile's tables are up to date.
SPANS_NS = 4 * CALL_NS  # Listing the nodes round changes...
SPANS_CHANGE_NS = 200  # ...and for each change.
JUMP_SLICE_NS = 3 * CALL_NS
PRUNE_NS = 700  # Working out one node's successors.
PRUNE_KNOWN_NS = 20  # Looking them up, on level ground.
JUMP_DISTANCE_NS = 12  # One node in one direction.
COPY_LINKS_NS = 30 * NUMPY_NS  # Sorting the links into the jump table...
COPY_LINK_NS = 150  # ...and each of them.
LABEL_CLEAR_NS = 3  # Clearing one node before regions are labelled afresh, perhaps on a new page.
LABEL_LIST_NS = 6  # Listing one changed node.
LABEL_SLICE_NS = 2 * CALL_NS
LABEL_NODE_NS = 14  # Joining an open node to its neighbours' regions.
SPLIT_BEGIN_NS = 100  # Closing a node, and starting a flood from each side of it.
SPLIT_FLOOD_NODE_NS = 25  # One node of those floods.
RELABEL_NODE_NS = 4  # Giving a flooded node its label back, or a new one.
JOIN_REGIONS_NS = 12 * NUMPY_NS  # Building the graph of regions...
JOIN_LINK_NS = 30  # ...and each link in it, or step beside a ledge.
JOIN_LEDGES_NS = 16 * NUMPY_NS  # Listing those steps.

# Building landmarks
LANDMARK_BEGIN_NS = 40 * NUMPY_NS  # Making its own jump table and regions.
ISLAND_SLICE_NS = 20 * NUMPY_NS
ISLAND_NODE_NS = 40  # Sorting one node by its region.
ISLAND_REGION_NS = 1_000  # Each region that a slice meets, in a Python loop.
LANDMARK_TOUCH_SLICE_NS = 3 * NUMPY_NS
LANDMARK_TOUCH_BYTE_NS = 1  # The first touch of new memory, which takes a page fault.
LANDMARK_STORE_NODE_NS = 8  # Writing one distance, each in its own cache line.

# Repairing landmarks
LANDMARK_MARK_NS = 3  # Marking a node near an edit.
LANDMARK_SKIP_NS = 1  # A sweep passing a row, or a node in it...
LANDMARK_LOWER_NS = 30  # ...and lowering the neighbours of one that is marked.
UNAIDED_SEARCH_NS = 40  # A search without landmarks, for each squared cell between its ends.

# Paths that are older than the map
REVISE_NS = 2 * CALL_NS  # Python's share of looking at one again.
CHECK_NODE_NS = 8  # Walking one of its steps.
MEND_NODE_NS = 25  # Marking and following one node, if it is broken.

# The cache and the choice of search
CACHE_CHECK_NS = 4 * CALL_NS  # Checking an entry against the journal...
CACHE_CHANGE_NS = 20  # ...each change in it...
CACHE_BOUND_NS = 25  # ...and each node of a change that lies near enough to matter.
DESTINATION_SLICE_NS = 10 * NUMPY_NS  # Finding which of some goals a region can reach...
DESTINATION_GOAL_NS = 30  # ...and for each goal.
DESTINATION_NS = 15 * NUMPY_NS  # Deciding from that where the query leads.
HASH_GOAL_NS = 2  # Looking for the flow field of many goals, for each.

# The queue
SUBMIT_BATCH_NS = 40 * NUMPY_NS  # Putting a submission in order...
SUBMIT_ROW_NS = 70  # ...and for each request.
NEW_BATCH_NS = 8 * NUMPY_NS  # Making a job of part of a batch.
WAITER_NS = 600  # Answering one of those who share a search.
FORGET_WAITER_NS = 2_500  # Forgetting one who has given up, which mostly frees a job too.
SKIP_JOB_NS = 1_500  # Dropping a job that nobody waits for.
RUN_JOB_NS = 4_000  # Giving a job its turn.
LEAST_TURN_NS = 4 * CALL_NS  # Enough for a job to get on in a kernel.
LEAST_UPDATE_NS = RUN_JOB_NS + LEAST_TURN_NS  # What an update gets, however small the budget.
ANSWER_NS = 16_000  # Python's share of one query, with caches as cold as a game's frame leaves them.
BATCH_ROW_NS = 12  # One pass of numpy over one request of a batch.
BATCH_FILTER_NS = 4 * NUMPY_NS  # Dropping the requests that were withdrawn.
BATCH_REGIONS_NS = 10 * NUMPY_NS  # Finding the regions of a batch's starts.
BATCH_SPLIT_NS = 30 * NUMPY_NS  # Splitting a batch by region...
BATCH_SPLIT_ROW_NS = 8 * BATCH_ROW_NS  # ...which sorts its requests.
DELIVER_BATCH_NS = 20 * NUMPY_NS  # Packing many answers into arrays.
DELIVER_PATH_NS = 1_500  # What it costs a crowd to take in one path of a batch...
DELIVER_NODE_NS = 4  # ...and each of its nodes.
DELIVER_SINGLE_NS = 2 * DELIVER_PATH_NS  # A path that comes alone must also be packed.

# The crowd
CROWD_VALIDATE_AGENT_NS = 150  # Checking one agent against edits...
CROWD_VALIDATE_NODE_NS = 20  # ...each sample of its path, and each node near to an edit...
CROWD_VISIT_NS = 500  # ...and taking it through the planning stages, if they matter to it.
CROWD_REQUEST_NS = 400  # Filling in and sorting one request.
CROWD_SEGMENT_NS = 1_200  # String pulling: the sight tests for one straight segment...
CROWD_SEGMENT_NODE_NS = 100  # ...and each node that it spans.
TRUE_NODE_SHARE = 8  # Among true walls, checking a node takes so many times as long.
TAUT_SEGMENT_SHARE = 3  # Among true walls it takes so many times as long.
CHART_TEST_NS = 75  # One sweep, in threading a path among those.
CROWD_SURVEY_NS = 30  # Adding up the congestion on one tile of an agent's way.
CROWD_QUERY_NS = 12_000  # Framing, in Python, a query that is not just a goal.
CROWD_ESCAPE_NODE_NS = 2  # One cell of the search for a way out of a wall.
CROWD_POINT_NS = 8  # Making a node of one point of `go_to_nearest`, or measuring to it.
CROWD_CLAIM_NS = 60  # Testing one such point for whether it is claimed.
CROWD_SIGHT_NS = 700  # Testing one node for whether it sees a point.
CROWD_STATION_NS = 1_000  # One look ahead by a member of a group.
CROWD_MARCH_NS = 8 * CALL_NS  # Leading one group for a frame...
CROWD_ROUTE_NS = 20 * CALL_NS  # ...and asking for its route, or taking that in.
CROWD_EDIT_NS = 8  # Testing one edit against one agent.
CROWD_RIM_NODE_NS = 20  # Testing one node for whether it lies on the rim of `within`.
