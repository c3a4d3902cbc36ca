"""Gives the test run a display: the machine's own, or else a private Xvfb."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support import require


def pytest_configure(config):
    if sys.platform == "linux" and not os.environ.get("DISPLAY") and shutil.which("Xvfb"):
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
