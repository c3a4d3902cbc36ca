"""Gives the test run a display: a private Xvfb where there is one, or else the machine's own."""

import os
import shutil
import subprocess
import sys

import esper
import pytest

from tests.support import require

HAS_XVFB = sys.platform == "linux" and shutil.which("Xvfb") is not None


def pytest_configure(config):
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
