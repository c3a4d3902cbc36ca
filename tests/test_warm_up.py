import os
import subprocess
import sys
import threading

import navdemo
from navdemo._kernel import KERNELS
from tests.support import ROOT


def test_warm_up_reports_rising_progress_from_another_thread_and_leaves_nothing_to_compile():
    shares = []
    loader = threading.Thread(target=navdemo.warm_up, args=(shares.append,))
    loader.start()
    loader.join()
    assert (shares[0], shares[-1], sorted(set(shares))) == (0, 1, shares)
    assert all(len(kernel.signatures) == 1 for kernel in KERNELS)


def test_importing_compiles_nothing_and_a_later_run_loads_every_kernel_from_disk():
    navdemo.warm_up()
    script = """
import navdemo
from navdemo._kernel import KERNELS
assert not any(kernel.signatures for kernel in KERNELS)
navdemo.warm_up()
assert all(kernel.stats.cache_hits and not kernel.stats.cache_misses for kernel in KERNELS)
"""
    run = subprocess.run([sys.executable, "-c", script], cwd=ROOT, env=os.environ, capture_output=True)
    assert run.returncode == 0, run.stderr
