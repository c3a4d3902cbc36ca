"""A run with no window, and its summary."""

import gc
import time

import numpy as np

import navdemo
from navdemo.app.simulation import STEP, Simulation

DEFAULT_FRAMES = 1800


def run_headless(level: navdemo.Level, npc_count: int | None, seed: int, frames: int) -> None:
    """Simulate as fast as possible and print what happened. All but the times repeat exactly."""
    simulation = Simulation(level, npc_count, seed)
    gc.freeze()  # Or a full collection would walk all that was loaded, within some frame.
    clock = [time.perf_counter()]
    for _ in range(frames):
        simulation.step(STEP)
        clock.append(time.perf_counter())
    median, slow, slowest = np.percentile(np.diff(clock) * 1000, (50, 99, 100))
    stats = simulation.navigation.stats
    summary = {
        "level": f"{level.grid.width} x {level.grid.height} cells",
        "npcs": simulation.npc_count,
        "frames": f"{frames} ({frames * STEP:.1f} s of play)",
        "arrivals": simulation.arrivals,
        "searches": stats.searches,
        "cache hits": stats.cache_hits,
        "frame time": f"median {median:.2f} ms, 99th percentile {slow:.2f} ms, worst {slowest:.2f} ms",
    }
    for name, seconds in simulation.seconds_in.items():
        summary[f"  {name}"] = f"mean {seconds / frames * 1000:.2f} ms"
    simulation.close()
    print("\n".join(f"{name + ':':12}{value}" for name, value in summary.items()))
