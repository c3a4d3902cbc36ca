"""Gives the test run a display: a private Xvfb where there is one, or else the machine's own."""

import os
import shutil
import subprocess
import sys

import esper
import pytest

from navdemo._compiler.registry import KERNELS
from tests.selection import selected
from tests.support import require

IS_HEADLESS = bool(os.environ.get("NAVDEMO_TESTS_HEADLESS"))  # For a machine whose display lacks OpenGL 3.3.
HAS_XVFB = sys.platform == "linux" and shutil.which("Xvfb") is not None and not IS_HEADLESS


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="run every seed and the slow tests, as CI does")
    parser.addoption("--thorough", action="store_true", help="run those, and the long tests")
    parser.addoption("--cases", type=int, help="run only this many cases of each test in each mode")


def pytest_collection_modifyitems(config, items):
    items.sort(key=lambda item: not item.get_closest_marker("long"))
    chosen = selected(items, *map(config.getoption, ["slow", "thorough", "cases"]))
    config.hook.pytest_deselected(items=list(set(items) - set(chosen)))
    items[:] = chosen


@pytest.fixture(scope="session", autouse=True)
def compiled_kernels():
    """Two workers compile from opposite ends, so that they share few subkernels, and meet in the cache."""
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    for name in sorted(KERNELS, reverse=worker % 2):
        KERNELS[name].load()


def pytest_configure(config):
    config.addinivalue_line("markers", "long: needs --thorough, and goes first so that no worker waits")
    config.addinivalue_line("markers", "slow(cases=0): without --slow, only its first `cases` run")
    config.addinivalue_line("markers", "kept: a case that once failed, which always runs")
    if HAS_XVFB:  # Even beside a real desktop, where test clicks and keys would reach other programs.
        server, os.environ["DISPLAY"] = start_xvfb()
        config.add_cleanup(server.terminate)


def start_xvfb():
    """A new X server on a free display, and that display's name, once it accepts clients."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1600x1000x24", "-nolisten", "tcp", "-noreset"]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    with server.stdout:
        return server, f":{server.stdout.readline().strip()}"


def require_display():
    require(not IS_HEADLESS, "NAVDEMO_TESTS_HEADLESS is set")
    require(sys.platform != "linux" or os.environ.get("DISPLAY"), "there is no display, and no Xvfb")


@pytest.fixture
def display():
    """For a test that starts a program with a window."""
    require_display()


@pytest.fixture
def fresh_world():
    """An empty esper world, current for one test."""
    before = esper.current_world
    esper.switch_world("one test")
    yield
    esper.switch_world(before)
    esper.delete_world("one test")
