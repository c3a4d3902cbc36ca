"""From a blueprint to a grid."""

import dataclasses
from typing import Any

import numpy as np

from navdemo.grid.blueprint import Blueprint
from navdemo.grid.grid import Grid, grid_on, handles_of, layers_of
from navdemo.grid.layers import Layers
from navdemo.grid.shapes.outlines import Outline
from navdemo.grid.switch_data import LinkData, ObstacleData, SwitchData, ZoneData
from navdemo.grid.switches import Link, Obstacle, Zone, data_of

_HANDLES: dict[type, Any] = {ObstacleData: Obstacle, LinkData: Link, ZoneData: Zone}


def new_grid(blueprint: Blueprint) -> Grid:
    """It is not whole until `rebuild`."""
    geometry = blueprint.geometry
    shape = geometry.height, geometry.width
    walls, costs = blueprint.walls.reshape(shape).copy(), blueprint.costs.reshape(shape).copy()
    return grid_on(Layers(geometry, walls, costs, blueprint.rule, blueprint.areas))


def rebuild(grid: Grid, blueprint: Blueprint) -> dict[int, Any]:
    """Returns the handles by id. One that the grid has had for the same thing serves again."""
    layers = layers_of(grid)
    handles = handles_of(grid)
    switches = blueprint.switches
    known = sorted({*layers.handles, *handles.values()}, key=lambda handle: data_of(handle).id)
    layers.clear()
    handles.clear()
    layers.write_cells(blueprint)
    for handle in known:
        data = data_of(handle)
        data.id = -abs(data.id)  # Its id may now be another's, and its own again in another save.
        if -data.id in switches and _is_same(data, switches[-data.id]):
            handles[-data.id] = handle
    for switch_id, planned in switches.items():
        if switch_id not in handles:
            handles[switch_id] = _HANDLES[type(planned)](layers, dataclasses.replace(planned))
        layers.last_id = switch_id - 1
        vars(data := data_of(handles[switch_id])).update(vars(planned), enabled=False)
        layers.add_switch(data)
        layers.set_enabled(data, planned.enabled)
        if switch_id in blueprint.removed:
            layers.remove_switch(switch_id)
    layers.last_id = blueprint.last_id
    return dict(handles)


def _is_same(data: SwitchData, other: SwitchData) -> bool:
    """A shape is the same wherever it has been moved to."""
    if data.name and other.name and data.name != other.name:
        return False
    if isinstance(data, ObstacleData) and isinstance(other, ObstacleData):
        traits = [(each.key, each.opaque, each.is_shape) for each in (data, other)]
        return traits[0] == traits[1] and (
            _is_moved_copy(data.outlines[0], other.outlines[0])
            if data.is_shape
            else np.array_equal(data.cells, other.cells)
        )
    names = vars(data).keys() - {"id", "enabled", "name"}
    return type(data) is type(other) and all(
        np.array_equal(vars(data)[name], vars(other)[name]) for name in names
    )


def _is_moved_copy(outline: Outline, other: Outline) -> bool:
    one, two = (np.array(each.points) for each in (outline, other))
    return len(one) == len(two) and np.allclose(one - one[:1], two - two[:1], atol=1e-6)
