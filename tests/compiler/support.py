"""Running Python in another process, and copies of the package to which a test may add kernels."""

import importlib.util
import os
import shutil
import subprocess
import sys
import textwrap

import pytest

from navdemo._compiler import sources
from navdemo._compiler.platforms import this_platform
from tests.support import ROOT

needs_numba = pytest.mark.skipif(not importlib.util.find_spec("numba"), reason="only numba can compile")

BUILD = "-m", "navdemo._compiler.build"
WITHOUT_NUMBA = "import sys; sys.modules.update(numba=None, llvmlite=None)\n"


def python(*arguments, cwd=ROOT, **variables):
    environment = os.environ | {"NAVDEMO_JIT": ""} | {name: str(value) for name, value in variables.items()}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)


def printed(*arguments, **options):
    run = python(*arguments, **options)
    assert run.returncode == 0, run.stdout[-3000:] + run.stderr[-3000:]
    return run.stdout.strip()


class Clone:
    """A package with the compiler and nothing else, so that building it takes a moment."""

    def __init__(self, root):
        self.root, self.package = root, root / "navdemo"
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(sources.PACKAGE / "_compiler", self.package / "_compiler", ignore=ignored)
        shutil.copytree(sources.PACKAGE / "_kernel", self.package / "_kernel", ignore=ignored)
        shutil.copy(sources.PACKAGE / "_collector.py", self.package)
        self.write("__init__", "")

    def write(self, module, source):
        (self.package / f"{module}.py").write_text(textwrap.dedent(source))

    def python(self, *arguments, **variables):
        # Python's own cache would miss an edit that keeps a file's size and falls within the same second.
        return python("-B", *arguments, cwd=self.root, **variables)

    def install(self):
        """Build the extension into a package elsewhere on the path, as `pip install .` does."""
        site = self.root.parent / "site"
        (site / "navdemo").mkdir(parents=True)
        run = self.python(*BUILD, site / "navdemo", this_platform())
        assert run.returncode == 0, run.stderr
        return site

    def answer(self, program, **variables):
        """What a program prints, or else the error that ends it."""
        run = self.python("-c", program, **variables)
        return run.stderr if run.returncode else run.stdout.strip()
