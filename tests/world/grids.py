"""Generated occupancy grids, and measures of a graph that share no code with its builder. Lengths are in cells."""

import numpy as np
import yaml
from PIL import Image
from scipy import ndimage
from scipy.spatial import KDTree
from skimage.graph import MCP_Geometric

from homing import Building
from homing.world.search import search


def offices(rng, size, cell_m=0.05):
    """Blocks of rooms between corridors, with doors 0.7 to 1.2 m wide and some furniture."""
    free = np.zeros((size, size), bool)

    def cells(least_m, most_m):
        return int(rng.uniform(least_m, most_m) / cell_m)

    def divide(view, depth):
        view = view if view.shape[0] >= view.shape[1] else view.T
        length, width = view.shape
        if length < cells(6, 9):
            view[:] = True
            if width > cells(3, 3):
                row, column = rng.integers(0, length), rng.integers(0, width)
                view[row : row + cells(0.5, 1.5), column : column + cells(0.5, 1)] = False
            return
        cut, wall = int(length * rng.uniform(0.35, 0.6)), max(cells(0.1, 0.2), 1)
        corridor = cells(1.4, 2.6) if length > cells(16, 16) or not depth else 0
        after = cut + wall + (corridor + wall if corridor else 0)
        divide(view[:cut], depth + 1)
        divide(view[after:], depth + 1)
        view[cut + wall : cut + wall + corridor] = True
        for row in {cut, after - wall}:
            is_open = ndimage.binary_erosion(view[row - 1] & view[row + wall], iterations=cells(0.6, 0.6))
            runs = ndimage.find_objects(ndimage.label(is_open)[0])
            for (run,) in runs if corridor else runs[:1]:
                middle, half = rng.integers(run.start, run.stop), cells(0.35, 0.6)
                view[row : row + wall, middle - half : middle + half + rng.integers(2)] = True

    divide(free[2:-2, 2:-2], 0)
    return free


def scanned(rng, size):
    """Offices as SLAM leaves them: turned, with rough walls and speckles."""
    free = ndimage.rotate(offices(rng, size), rng.uniform(10, 35), order=0, reshape=False)
    is_rough = ndimage.binary_dilation(~free) & (rng.random(free.shape) < 0.3)
    return free & ~is_rough & (rng.random(free.shape) > 5e-5)


def hall(rng, size):
    free = np.ones((size, size), bool)
    for _ in range(max(size * size // 60_000, 4)):
        (row, column), (height, width) = rng.integers(0, size, 2), rng.permutation([rng.integers(20, 250), 20])
        free[row : row + height, column : column + width] = False
    return free


def cave(rng, size):
    """Gaps of every width, so that some are only just wide enough."""
    field = ndimage.gaussian_filter(rng.normal(size=(size, size)), 7)
    return field > np.quantile(field, 0.3)


def clearance_of_cells(free):
    """From each cell's centre to the nearest edge of a blocked one, exactly."""
    blocked = np.zeros(2 * np.array(free.shape) + 5, bool)
    blocked[1::2, 1::2] = np.pad(~free, 1, constant_values=True)
    return ndimage.distance_transform_edt(~ndimage.binary_dilation(blocked, np.ones((3, 3))))[3:-3:2, 3:-3:2] / 2


def least_clearance(free, starts, ends):
    """For each line between points (column + i row), sampled every quarter of a cell."""
    blocked = np.pad(~free, 1, constant_values=True)
    walls = np.argwhere(blocked & ndimage.binary_dilation(~blocked, np.ones((3, 3))))[:, ::-1] - 1
    tree, least = KDTree(walls), []
    for start, end in zip(starts, ends, strict=True):
        line = np.linspace(start, end, int(4 * abs(end - start)) + 2)
        points = np.column_stack([line.real, line.imag])
        gaps = np.maximum(abs(points[:, None] - walls[tree.query(points, 6)[1]]) - 0.5, 0)
        is_free = free[line.imag.round().astype(int), line.real.round().astype(int)]
        least.append((np.linalg.norm(gaps, axis=2).min(1) * is_free).min())
    return np.array(least)


def write_map(folder, free, name="map", resolution=0.05, origin=(0, 0, 0)):
    """The first row of `free` is the bottom of the map."""
    Image.fromarray(np.where(free, 254, 0).astype(np.uint8)[::-1]).save(folder / f"{name}.pgm")
    settings = {"image": f"{name}.pgm", "resolution": resolution, "origin": list(origin), "negate": 0}
    (folder / f"{name}.yaml").write_text(yaml.safe_dump(settings | {"occupied_thresh": 0.65, "free_thresh": 0.196}))
    return folder / f"{name}.yaml"


def write_poses(folder, cells, resolution=0.05):
    """Poses `p0`, `p1` and so on, at the centres of cells (row, column)."""
    rows = (f"p{n},{(column + 0.5) * resolution},{(row + 0.5) * resolution}\n" for n, (row, column) in enumerate(cells))
    (folder / "poses.csv").write_text("name,x,y\n" + "".join(rows))
    return folder / "poses.csv"


def measure(folder, free, radius, poses, rng, resolution=0.05):
    """Load the grid as a user would, with random poses, and compare its graph with the grid itself."""
    fits = clearance_of_cells(free) > radius + 1e-3
    cells = rng.choice(np.argwhere(fits), poses, replace=False)
    path, labels = write_map(folder, free, resolution=resolution), write_poses(folder, cells, resolution)
    building = Building.load(path, labels=labels, robot_radius_m=radius * resolution)
    at = {place.id: complex(*place.position[:2]) / resolution - 0.5 - 0.5j for place in building.places.values()}
    ends = np.array([(at[link.source], at[link.target]) for link in building.all_links() if link.source < link.target])
    reached = [search(building.lengths_m, f"p{start}").distance_m for start in range(poses)]
    on_graph = np.array([[each.get(f"p{goal}", np.inf) / resolution for goal in range(poses)] for each in reached])
    costs = np.where(fits, 1.0, np.inf)
    on_grid = np.array([MCP_Geometric(costs).find_costs([tuple(cell)])[0][tuple(cells.T)] for cell in cells])
    parts = ndimage.label(fits)[0][tuple(cells.T)]
    is_joined = np.triu(parts[:, None] == parts, 1)
    is_found = is_joined & np.isfinite(on_graph)
    return {
        "waypoints": len(at) - poses,
        "links": len(ends),
        "touching": int((least_clearance(free, *ends.T) <= radius).sum()),
        "pairs": int(is_joined.sum()),
        "missed": int((is_joined & ~is_found).sum()),
        "stretch": float((on_graph[is_found] / on_grid[is_found]).mean()),
    }
