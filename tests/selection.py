"""Which cases a run leaves out to save time. It never leaves out a mode, or a seed that once failed."""

import collections
import math

import pytest

QUICK_SEEDS = 5  # Five in a row give a random map every shape and every diagonal rule.


def kept(*seeds):
    """Seeds that once failed, as parameters."""
    return [pytest.param(seed, marks=pytest.mark.kept) for seed in seeds]


def selected(items, slow, thorough, cases):
    is_full = slow or thorough
    seeds, counts = collections.defaultdict(dict), collections.Counter()

    def is_wanted(item):
        if item.get_closest_marker("kept"):
            return True
        if item.get_closest_marker("long") and not thorough:
            return False
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        test = item.nodeid.partition("[")[0], str(parameters.get("mode"))
        place_of_seed = seeds[test].setdefault(parameters.get("seed"), len(seeds[test]))
        if place_of_seed >= QUICK_SEEDS and not is_full:
            return False
        most = cases or math.inf
        if (marker := item.get_closest_marker("slow")) and not is_full:
            most = min(most, marker.kwargs.get("cases", 0))
        counts[test] += 1
        return counts[test] <= most

    return list(filter(is_wanted, items))
