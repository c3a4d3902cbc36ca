"""ORCA against brute force: moving the discs, and trying a fine mesh of velocities."""

import cmath

import numpy as np
import pytest

from navdemo.crowd.movers.discs.orca import HalfPlane, new_velocity, way_out

AXIS = np.linspace(-1, 1, 301)
MESH = (AXIS[:, None] + 1j * AXIS).ravel()


def dot(a, b):
    return (a * np.conj(b)).real


def random_vector(rng, longest):
    return cmath.rect(rng.uniform(0, longest), 2 * np.pi * rng.random())


def nearest_approach(offset, closing, horizon):
    time = np.clip(dot(offset, closing) / (dot(closing, closing) + 1e-30), 0, horizon)
    return np.abs(offset - closing * time)


@pytest.mark.parametrize("seed", range(40))
def test_the_way_out_of_a_velocity_obstacle_is_safe_and_is_the_shortest(seed):
    rng = np.random.default_rng(seed)
    radii, horizon = rng.uniform(0.3, 1), rng.uniform(0.1, 2)
    offset = cmath.rect(rng.uniform(1.05, 3) * radii, 2 * np.pi * rng.random())
    closing = offset / horizon * rng.uniform(0.3, 2) + random_vector(rng, 1)
    normal, depth = way_out(offset, closing, radii, horizon)
    assert (depth > 0) == (nearest_approach(offset, closing, horizon) < radii)
    reach = 2 * abs(depth)
    others = closing + MESH * reach
    collides = nearest_approach(offset, others, horizon) < radii
    assert not collides[dot(others - closing, normal) > depth + 1e-9].any()
    across_the_edge = others[collides != (depth > 0)]
    assert np.abs(across_the_edge - closing).min() == pytest.approx(abs(depth), abs=reach / 100)


def test_discs_that_overlap_may_only_come_no_closer():
    assert way_out(0.5j, 3 + 2j, 0.6, 1) == (-1j, 2)


@pytest.mark.parametrize("seed", range(40))
def test_the_new_velocity_is_the_allowed_one_nearest_to_the_preferred(seed):
    rng = np.random.default_rng(seed)
    planes = np.zeros(rng.integers(1, 11), HalfPlane.dtype).view(np.recarray)
    planes.normal = [cmath.rect(1, 2 * np.pi * turn) for turn in rng.random(len(planes))]
    planes.least = dot(random_vector(rng, 0.8), planes.normal) - rng.uniform(0.05, 0.4, len(planes))
    preferred = random_vector(rng, 1)
    allowed = MESH[(np.abs(MESH) <= 1) & (dot(MESH[:, None], planes.normal) >= planes.least).all(axis=1)]
    velocity = new_velocity(planes, len(planes), preferred, 1.0)
    assert abs(velocity) <= 1 + 1e-9
    assert (dot(velocity, planes.normal) >= planes.least - 1e-9).all()
    assert abs(velocity - preferred) <= np.abs(allowed - preferred).min() + 1e-9


def test_of_two_half_planes_that_conflict_the_earlier_wins():
    planes = np.array([(1, 0.5), (-1, 0.5)], HalfPlane.dtype).view(np.recarray)
    assert new_velocity(planes, 2, 0.3j, 1.0) == 0.5 + 0.3j
