import threading

import navdemo
from navdemo._compiler.registry import KERNELS
from tests.compiler.support import printed


def test_warm_up_reports_rising_progress_from_another_thread_and_leaves_nothing_to_compile():
    shares = []
    loader = threading.Thread(target=navdemo.warm_up, args=(shares.append,))
    loader.start()
    loader.join()
    assert (shares[0], shares[-1], sorted(set(shares))) == (0, 1, shares)
    assert all(kernel.is_loaded for kernel in KERNELS.values())


def test_importing_compiles_nothing_and_a_later_run_loads_every_kernel_from_disk():
    navdemo.warm_up()
    script = """
import sys, navdemo
from navdemo._compiler.registry import KERNELS
print(any(kernel.is_loaded for kernel in KERNELS.values()))
navdemo.warm_up()
print(all(kernel.is_loaded for kernel in KERNELS.values()), "numba" in sys.modules)
"""
    assert printed("-c", script).split() == ["False", "True", "False"]
