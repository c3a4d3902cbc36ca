"""The guard's geometry against brute force. To Python, code in lanes is for one agent."""

import numpy as np
import pytest

from navdemo.crowd.movers.discs.gliding.guard import HalfPlanes, nearest_allowed, share_allowed
from tests.support import direction

MESH = (np.linspace(-1.5, 1.5, 301)[:, None] + 1j * np.linspace(-1.5, 1.5, 301)).ravel()


def random_planes(rng):
    size = int(rng.integers(1, 11))
    normals = direction(2 * np.pi * rng.random(size))
    return HalfPlanes(normals.tolist(), (rng.random(size) * (rng.random(size) < 0.8)).tolist(), [], size)


def slack(planes, steps):
    return ((np.reshape(steps, (-1, 1)) * np.conj(planes.normals)).real + planes.rooms).min(axis=1)


@pytest.mark.parametrize("seed", range(40))
def test_no_allowed_step_is_nearer_to_the_wanted_one(seed):
    rng = np.random.default_rng(seed)
    planes, wanted = random_planes(rng), complex(*rng.uniform(-1, 1, 2))
    step = nearest_allowed(planes, wanted)
    assert slack(planes, step) > -1e-9
    assert abs(step - wanted) <= abs(MESH[slack(planes, MESH) > -1e-12] - wanted).min() + 1e-9


@pytest.mark.parametrize("seed", range(40))
def test_a_step_is_cut_no_shorter_than_it_must_be(seed):
    rng = np.random.default_rng(seed)
    planes, wanted = random_planes(rng), complex(*rng.uniform(-1, 1, 2))
    share = share_allowed(planes, wanted)
    assert slack(planes, wanted * share) > -1e-6
    assert share == 1 or slack(planes, wanted * (share + 1e-3)) < 0
