"""Clocks, and ways to let contenders take turns, so that all meet the same noise."""

import argparse
import gc
import math
import pathlib
import platform
import time
import tracemalloc

import numpy as np

CALLS_HEADER = "| call | microseconds | beside | ratio |\n|---|--:|---|--:|"


def machine():
    info = pathlib.Path("/proc/cpuinfo")
    names = [line for line in info.read_text().splitlines() if "model name" in line] if info.exists() else []
    processor = names[0].split(":")[1].strip() if names else platform.processor()
    return f"{processor}, Python {platform.python_version()}"


def seconds(action, *arguments):
    began = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - began


def milliseconds(action, *arguments):
    return 1000 * seconds(action, *arguments)


def time_trips(find, trips):
    """Microseconds a path, and the paths. A second pass would find the processor trained on these trips."""
    began = time.perf_counter()
    paths = [find(start, goal) for start, goal in trips]
    return (time.perf_counter() - began) / len(trips) * 1e6, paths


def peak_megabytes(action, *arguments):
    """The most that Python and numpy hold at once, beyond what they did."""
    tracemalloc.start()
    action(*arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def side_by_side(*actions, rounds=6, frames=20):
    """Milliseconds of each action: the median of the rounds' means."""
    times = [[] for _ in actions]
    for _ in range(rounds):
        for action, taken in zip(actions, times, strict=True):
            taken.append(np.mean([milliseconds(action) for _ in range(frames)]))
    return [float(np.median(taken)) for taken in times]


def compare(name, inputs, ours, turns=7, **others):
    """Print the least microseconds a call of each. Each turn draws new inputs, which all of them get."""
    best = dict.fromkeys(["navdemo", *others], math.inf)
    for _ in range(turns):
        given = inputs()
        gc.freeze()  # As a game should after loading.
        for who, call in {"navdemo": ours, **others}.items():
            start = time.perf_counter()
            for each in given:
                call(each)
            best[who] = min(best[who], (time.perf_counter() - start) * 1e6 / len(given))
    own = best.pop("navdemo")
    beside = (f"{who.replace('_', ' ')} {taken:,.2f} | {own / taken:.2f}" for who, taken in best.items())
    print(f"| {name} | {own:,.2f} | {next(beside, ' | ')} |", flush=True)
    for other in beside:
        print(f"| | | {other} |", flush=True)


def run_parts(*functions, **named):
    """Call those that the command line names, or all of them."""
    parts = {function.__name__: function for function in functions} | named
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="*", metavar="PART")
    names = parser.parse_args().names
    if unknown := set(names) - set(parts):
        parser.error(f"there is no part called {min(unknown)}: choose from {', '.join(parts)}")
    for name in names or parts:
        parts[name]()
