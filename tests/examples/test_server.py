import itertools
import json
import os
import runpy
import subprocess
import sys

import pytest

from tests.support import ROOT

SERVER = str(ROOT / "examples" / "server.py")
WITHOUT_PYGLET = (
    "import runpy, sys; sys.modules['pyglet'] = None; runpy.run_path(sys.argv[1], run_name='__main__')"
)


def test_npcs_keep_travelling_and_stay_out_of_walls(fresh_world):
    server = runpy.run_path(SERVER)
    grid, snapshots = server["level"].grid, [server["tick"]() for _ in range(1500)]
    assert sum(len(snapshot["arrived"]) for snapshot in snapshots) > 500  # One each in 30 s.
    for snapshot in snapshots[::50]:
        assert len(snapshot["positions"]) == 200
        assert all(map(grid.is_free, snapshot["positions"]))


@pytest.mark.slow
def test_a_process_with_no_display_and_no_pyglet_prints_the_same_ticks(fresh_world):
    tick = runpy.run_path(SERVER)["tick"]
    environment = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    command = [sys.executable, "-c", WITHOUT_PYGLET, SERVER]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=ROOT, env=environment) as process:
        lines = list(itertools.islice(process.stdout, 10))
        process.kill()
    assert [json.loads(line) for line in lines] == [tick() for _ in range(10)]
