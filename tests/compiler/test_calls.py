"""A kernel's entry checks every argument, in the extension and just in time alike."""

from unittest import mock

import numpy as np
import pytest

from navdemo._compiler.records import rows_class
from navdemo._compiler.registry import KERNELS
from navdemo._compiler.signature import Fields, KernelArgumentError


def assembled(fields, items):
    return rows_class(fields.kind)(*items) if fields.is_view else tuple(items)


def fitting(parameter):
    if isinstance(parameter, Fields):
        return assembled(parameter, map(fitting, parameter.items.values()))
    return np.zeros(4, parameter) if isinstance(parameter, np.dtype) else parameter()


def unfit_arrays(dtype):
    frozen = np.zeros(4, dtype)
    frozen.flags.writeable = False
    yield from (None, [0] * 4, bytearray(4 * dtype.itemsize), mock.Mock(spec=np.ndarray), frozen)
    yield from (
        np.zeros((), dtype),
        np.zeros((2, 2), dtype),
        np.zeros(8, dtype)[::2],
        np.zeros(4, dtype)[::-1],
    )
    yield from (np.zeros(4, f"V{dtype.itemsize}"), np.zeros(4, "timedelta64[s]"), np.zeros(4, object))
    if dtype.newbyteorder() != dtype:
        yield np.zeros(4, dtype.newbyteorder())
    if dtype.alignment > 1:
        yield np.zeros(4 * dtype.itemsize + 1, np.uint8)[1:].view(dtype)


UNFIT_SCALARS = {int: [1.0, "1", None, 2**63], float: ["1", None, 1j, 10**400], bool: [np.zeros(2)]}


def spoiled(parameter, place):
    """Values that fit but for one part, each with the place of that part."""
    if isinstance(parameter, Fields):
        good = fitting(parameter)
        yield from ((place, value) for value in (None, list(good), tuple(good)[1:], (*good, 0)))
        for index, (name, item) in enumerate(parameter.items.items()):
            for fault, value in spoiled(item, f"{place}.{name}"):
                items = list(good)[: len(parameter.items)]
                items[index] = value
                yield fault, assembled(parameter, items)
    else:
        unfit = unfit_arrays(parameter) if isinstance(parameter, np.dtype) else UNFIT_SCALARS[parameter]
        yield from ((place, value) for value in unfit)


@pytest.mark.slow(cases=8)
@pytest.mark.parametrize("kernel", KERNELS.values(), ids=KERNELS)
def test_any_one_wrong_part_of_any_argument_is_refused_by_name(kernel):
    for place, arguments in spoiled(kernel.signature.parameters, kernel.signature.name):
        if isinstance(arguments, tuple):
            with pytest.raises(KernelArgumentError) as refusal:
                kernel.call(*arguments)
            assert str(refusal.value).startswith(f"{place} takes ")
