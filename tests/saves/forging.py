"""Saves that are altered and then given the right checksum, and a fuzzer that plays on from them.

python -m tests.saves.forging FIRST_SEED LAST_SEED TRIALS

With NUMBA_BOUNDSCHECK=1, a stray index in any kernel raises.
"""

import contextlib
import faulthandler
import itertools
import math
import random
import sys
from unittest import mock

import esper
import msgspec
import numpy as np

import navdemo
from navdemo._archive import Writer
from navdemo.saves import container, schema
from tests.game import Position
from tests.modes import MODES
from tests.saves.play import Play, SidePlay, WorldPlay

NO_PART = container.Part(b"", 0)
ODD_REALS = 0.0, -1.0, 1e-300, 1e-9, 0.5, 3.0, 77.7, 1e9, -1e9, 1e15, 1e30, math.inf, -math.inf, math.nan


def document_of(data):
    return msgspec.msgpack.decode(container.content_of(container.unpack(memoryview(data))[0]))


def with_document(data, document, *, keeps_exact=True):
    exact = container.unpack(memoryview(data))[1] if keeps_exact else None
    return container.pack(container.compressed(msgspec.msgpack.encode(document)), exact or NO_PART)


def durable_only(data):
    """As another build would take it."""
    return with_document(data, document_of(data), keeps_exact=False)


def odd_value(choose, old, bounds=(-math.inf, math.inf)):
    """Mostly one that is within its bounds, since those get furthest."""
    if isinstance(old, complex):
        return complex(odd_value(choose, old.real, bounds), choose([old.imag, 0.0, 5.0]))
    least, most = bounds[:2]
    if isinstance(old, float):
        values = [*ODD_REALS, old + 1, old * 2, -old, least, most]
    else:
        least, most = int(max(least, -(2**62))), int(min(most, 2**62))
        values = [
            0,
            1,
            2,
            old - 1,
            old + 1,
            old + 9,
            old * 2,
            least,
            most,
            least + (most - least) * choose(range(99)) // 99,
        ]
    allowed = [value for value in values if not (value < least or value > most)]
    return choose(allowed if allowed and choose(range(20)) else [*values[:3], -1, 99])


def altered_array(choose, values, bounds):
    values = values.reshape(-1).copy()
    used = np.flatnonzero(values)
    places = [
        choose(choose([used, used, range(len(values))]) if len(used) else range(len(values)))
        for _ in range(choose([1, 1, 5]))
    ]
    for place in places:
        old = values.item(place)
        new = choose(
            [
                odd_value(choose, int(old) if isinstance(old, bool) else old, bounds),
                values.item(choose(range(len(values)))),
            ]
        )
        with np.errstate(all="ignore"):
            values[place if choose(range(5)) else slice(None)] = np.array(new).astype(values.dtype)
    return values


class Forger:
    """Records a game's save value by value, each with its bounds."""

    def __init__(self, play):
        self.entries, self.depth = [], 0
        with contextlib.ExitStack() as stack:
            for name in "integer", "real", "_column":
                stack.enter_context(mock.patch.object(Writer, name, self.recording(name)))
            self.data = play.crowd.save()
        self.durable = container.unpack(memoryview(self.data))[0]
        self.by_place = {}  # So that a value that is written once is chosen as often as the commonest.
        for index, (_, value, _, place) in enumerate(self.entries):
            if np.size(value):
                self.by_place.setdefault(place, []).append(index)

    def recording(self, name):
        write = getattr(Writer, name)

        def record(writer, value, *rest):
            caller = sys._getframe(1)
            while caller.f_code.co_filename.endswith("_archive.py"):
                caller = caller.f_back
            if not self.depth:
                bounds = rest[0] if rest else write.__defaults__[0]
                place = (
                    caller.f_code.co_qualname,
                    caller.f_lineno,
                    *rest[1:],
                    str(getattr(value, "dtype", "")),
                )
                self.entries.append((name, value.copy() if name == "_column" else value, bounds, place))
            self.depth += 1
            result = write(writer, value, *rest)
            self.depth -= 1
            return result

        return record

    def forge_exact(self, choose):
        entries, changes, arrays = list(self.entries), [], container.Compressor()
        for _ in range(choose([1, 3, 8])):
            name, value, bounds, place = entries[index := choose(choose(list(self.by_place.values())))]
            if name == "_column":
                value = altered_array(choose, value, bounds)
            else:
                value = odd_value(choose, float(value) if name == "real" else int(value), bounds)
            entries[index] = name, value, bounds, place
            changes.append(place)
        writer = Writer({}, arrays.write)
        for name, value, bounds, _ in entries:
            getattr(writer, name)(value, bounds, *[""] * (name == "_column"))
        return container.pack(self.durable, container.compressed(writer.numbers()), arrays.close()), changes

    def forge_durable(self, choose):
        document, changes = document_of(self.data), []
        for _ in range(choose([1, 2])):
            holder, path = document, [choose([*document, "agents", "agents", "orders", "map"])]
            while isinstance(holder[path[-1]], dict | list) and holder[path[-1]] and choose(range(30)):
                holder = holder[path[-1]]
                path.append(choose(list(holder) if isinstance(holder, dict) else range(len(holder))))
            holder[path[-1]] = self.altered_entry(choose, holder[path[-1]], path)
            changes.append(path)
        return with_document(self.data, document, keeps_exact=choose([True, False])), changes

    def altered_entry(self, choose, old, path):
        if isinstance(old, bytes) and old and choose(range(10)):
            columns = {"agents": schema.AGENTS, "orders": schema.ORDERS}.get(path[0], {})
            dtype, bounds = columns.get(
                path[-1], ("<f8" if path[-1] == "costs" or path[0] == "point_lists" else "u1", (0, 255))
            )
            if len(old) % np.dtype(dtype).itemsize == 0:
                return altered_array(choose, np.frombuffer(old, dtype), bounds).tobytes()
        if isinstance(old, bool):
            return not old
        if isinstance(old, int | float) and choose(range(10)):
            return odd_value(choose, old)
        return choose([None, "tiles", "removed", "x", "always", b"", [], {}, 3, 2.5, [old]])


def play_on(data, component, choose, grid=None):
    """Restore a save in an empty world and use all that is in it. Returns whether it was accepted."""
    esper.switch_world("forged")
    try:
        crowd = navdemo.restore(data, grid=grid, position_component=component)
    except navdemo.SaveError:
        assert not esper.get_processor(navdemo.LocateProcessor)
        assert esper.create_entity() == 1
        return False
    else:
        grid, agents = crowd.navigation.grid, [agent for _, agent in esper.get_component(navdemo.Agent)]
        for frame in range(40):
            cell = choose(range(grid.width)), choose(range(grid.height))
            if frame % 10 == 5:
                choose([grid.block, grid.unblock])(cell)
                for agent in agents[frame % 3 :: 7]:
                    agent.go_to(grid.center_of(cell))
            esper.process(0.05)
            for agent in agents if frame % 20 == 0 else ():
                _ = agent.path, agent.waypoints, agent.link, agent.status
        crowd.navigation.prepare()
        crowd.navigation.find_path(cell, (0, 0), closest=True)
        _ = crowd.near((0, 0), 50), crowd.cells
        crowd.uninstall()
        return True
    finally:
        esper.switch_world("default")
        esper.delete_world("forged")


def fuzz(mode, seed, trials):
    """Returns how many forgeries were accepted."""
    is_side_view = seed % 3 == 2 and mode.avoidance != "tiles"
    is_world = seed % 4 == 3 and not is_side_view
    play, accepted = (SidePlay if is_side_view else WorldPlay if is_world else Play)(mode, seed), 0
    for trial in range(trials):
        if trial % 10 == 0:
            play.run(random.Random(f"{mode} {seed} {trial}").choice([1, 3, 20, 60]))
            forger = Forger(play)
        choose = random.Random(f"{mode} {seed} {trial}").choice
        data, changes = (forger.forge_durable if trial % (2 if is_world else 4) == 1 else forger.forge_exact)(
            choose
        )
        grid = play.setting.grid(update=choose([0, 1, 1])) if is_world and choose(range(4)) else None
        try:
            accepted += play_on(data, play.setting.component or choose([None, Position]), choose, grid)
        except Exception as error:
            error.add_note(f"seed {seed}, trial {trial}: {changes}")
            raise
    play.close()
    return accepted


if __name__ == "__main__":
    first, last, trials = map(int, sys.argv[1:])
    for seed, mode in itertools.product(range(first, last + 1), MODES):
        faulthandler.dump_traceback_later(300 + trials, exit=True)
        print(f"seed {seed}, {mode}: {fuzz(mode, seed, trials)} of {trials} accepted", flush=True)
