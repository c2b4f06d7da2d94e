"""Nav2's depot, and a robot that plans and moves on its occupancy map."""

import math
import os
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.ndimage import distance_transform_edt
from skimage.graph import MCP_Geometric

from homing.world.building import Building
from homing.world.formats.occupancy.grid import FREE, read_grid

POSES = {
    "dock": (2.0, 7.5, 3.14),
    "packing bench": (12.0, 13.0, 1.57),
    "goods in": (28.5, 2.0, 0.0),
    "office": (4.0, 13.0, 2.0),
    "kitchen": (4.0, 2.0, -1.57),
    "workshop": (23.0, 9.0, 0.5),
    "Bay 4A": (16.85, 5.5, 0.0),
    "Bay 4B": (22.4, 3.2, 3.0),
}
RADIUS_M, _CELLS = 0.22, 4
FAILED_TO_MAKE_PROGRESS, GOAL_OCCUPIED, NO_VALID_PATH = 105, 206, 208


def map_file(folder):
    """The published map or, without the shared data, a hall of its size with its racks."""
    if data := os.environ.get("HOMING_TEST_DATA"):
        return Path(data, "maps", "nav2-grids", "depot.yaml")
    pixels = np.pad(np.full((303, 600), 254, np.uint8), 2)
    for left in (295, 354, 409, 461, 516):
        pixels[183:211, left : left + 27] = pixels[230:257, left : left + 27] = 0
    Image.fromarray(pixels).save(folder / "depot.pgm")
    settings = "image: depot.pgm\nresolution: 0.05\norigin: [0, 0, 0]\nnegate: 0\n"
    (folder / "depot.yaml").write_text(settings + "occupied_thresh: 0.65\nfree_thresh: 0.25\n")
    return folder / "depot.yaml"


def building(folder):
    lines = (f"{name}: {{x: {x}, y: {y}, yaw: {yaw}}}\n" for name, (x, y, yaw) in POSES.items())
    (folder / "poses.yaml").write_text("".join(lines))
    return Building.load(map_file(folder), labels=folder / "poses.yaml", robot_radius_m=0.3)


class Floor:
    """An obstacle is a disc. A `mapped` one is in the planner's costmap, and any other only stops the controller."""

    def __init__(self, path):
        grid = read_grid(path)
        clear_m = distance_transform_edt(grid.values == FREE) * grid.placement.resolution_m
        self._clear_m = clear_m[_CELLS // 2 :: _CELLS, _CELLS // 2 :: _CELLS]
        self._cell_m = _CELLS * grid.placement.resolution_m
        self._y, self._x = (np.indices(self._clear_m.shape) + 0.5) * self._cell_m
        self.obstacles = []

    def plan(self, start, goal):
        """The points of a path, or the planner's error code."""
        costs = np.where(self._clear_m > RADIUS_M / 2, 1 + 2 * (self._clear_m < RADIUS_M), np.inf)
        for each in self.obstacles:
            costs[each["mapped"] & (np.hypot(self._x - each["x"], self._y - each["y"]) < each["radius"])] = np.inf
        first, last = ((int(y / self._cell_m), int(x / self._cell_m)) for x, y in (start, goal))
        if costs[last] == np.inf:
            return GOAL_OCCUPIED
        costs[first] = 1
        straight = np.linspace(start, goal, int(math.dist(start, goal) / self._cell_m) + 2)
        if (costs[*(straight[:, ::-1] / self._cell_m).astype(int).T] < np.inf).all():
            return [*map(tuple, straight[1:].tolist())]
        search = MCP_Geometric(costs)
        if search.find_costs([first], [last])[0][last] == np.inf:
            return NO_VALID_PATH
        return [(float(self._x[cell]), float(self._y[cell])) for cell in search.traceback(last)[1:-1]] + [tuple(goal)]

    def is_in_the_way(self, point):
        return any(not o["mapped"] and math.dist(point, (o["x"], o["y"])) < o["radius"] for o in self.obstacles)
