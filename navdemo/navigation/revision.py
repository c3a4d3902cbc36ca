"""Making an answer that edits have overtaken true to the map as it is now."""

import math

from navdemo.navigation.context import QueryContext
from navdemo.navigation.destinations import DestinationSearch
from navdemo.navigation.pathfinder import Pathfinder
from navdemo.navigation.queries import PathResult, Query
from navdemo.paths import Outcome
from navdemo.search import prices
from navdemo.search.work import Meter


def revised(
    pathfinder: Pathfinder,
    start: int,
    query: Query,
    result: PathResult,
    context: QueryContext,
    allowance: int,
) -> PathResult | None:
    """A true outcome, with a path that can be walked if it has one. None if `result` gives no such answer.

    Mending the path may take `allowance`.
    """
    if result.outcome is Outcome.OFF_MAP:
        return result
    if pathfinder.table.moves.cost[start] == math.inf:
        return PathResult(pathfinder.refusal_for(start))
    if result.outcome is Outcome.FOUND and (found := mended(pathfinder, result, context, allowance)):
        return found
    outcome = _outcome_now(pathfinder, start, query._replace(closest=False), context.meter)
    if outcome is None or outcome is Outcome.FOUND:
        return None
    if not query.closest:
        return PathResult(outcome)
    return mended(pathfinder, result, context, allowance) if result.outcome is Outcome.PARTIAL else None


def mended(
    pathfinder: Pathfinder, result: PathResult, context: QueryContext, allowance: int
) -> PathResult | None:
    """The path at its present cost, led round all that has closed it. None if that takes over `allowance`."""
    context.meter.left -= prices.REVISE_NS
    if not result.has_path:
        return None
    nodes, cost = context.searcher.mend(pathfinder.table, result.nodes, allowance, context.meter)
    return PathResult(result.outcome, nodes, cost) if len(nodes) else None


def _outcome_now(pathfinder: Pathfinder, start: int, query: Query, meter: Meter) -> Outcome | None:
    """By the regions, which need no other table. None if `meter` runs out first."""
    if not pathfinder.catch_up_regions(pathfinder.table.version, meter):
        return None
    meter.left -= prices.REVISE_NS
    search = DestinationSearch(pathfinder, start, query)
    return search.destination.outcome if search.advance(meter) else None
