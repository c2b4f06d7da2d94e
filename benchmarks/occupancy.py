"""The figures in docs/formats.md. From the project's root: python -m benchmarks.occupancy [MAP.yaml ...]"""

import os
import subprocess
import sys
import tempfile
import time
from multiprocessing import Pool
from pathlib import Path

import numpy as np

from homing.world.formats.occupancy.grid import FREE, read_grid
from tests.world import grids

RADII_CELLS, SEEDS, POSES = (2.1, 4.4, 6.2), (100, 101, 102), 16
GENERATED = {
    "offices": (grids.offices, 600),
    "scanned": (grids.scanned, 600),
    "hall": (grids.hall, 600),
    "cave": (grids.cave, 300),
}


def report_routes(folder, name, make, size, resolution=0.05):
    runs = []
    for radius in RADII_CELLS:
        for rng in map(np.random.default_rng, SEEDS):
            runs.append(grids.measure(folder, make(rng, size), radius, POSES, rng, resolution))
    total = {key: sum(run[key] for run in runs) for key in runs[0]}
    print(
        f"{name}: {total['waypoints'] / len(runs):.0f} waypoints; {total['touching']} of {total['links']} links touch; "
        f"{total['missed']} of {total['pairs']} pairs missed; route length {total['stretch'] / len(runs):.3f} "
        f"of the grid's (worst run {max(run['stretch'] for run in runs):.3f})"
    )


def write_large_map(folder, name):
    rng = np.random.default_rng(SEEDS[0])
    free = GENERATED[name][0](rng, 4000)
    cells = [cell for cell in rng.integers(0, 4000, (400, 2)) if free[tuple(cell)]][:100]
    return grids.write_map(folder, free), grids.write_poses(folder, cells)


def report_init(folder, name, map_file, poses_file):
    command = [sys.executable, "-m", "homing", "init", folder / name, "--building", map_file, "--labels", poses_file]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"init failed on {name}")
    print(
        f"init, {name}, 4,000 x 4,000: {usage.ru_utime + usage.ru_stime:.1f} s of processor time, "
        f"{time.perf_counter() - started:.1f} s in all, {usage.ru_maxrss >> 10} MB"
    )


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name in ("offices", "scanned", "hall"):
            with Pool(1) as pool:  # or the memory that this takes would count as init's
                files = pool.apply(write_large_map, (folder, name))
            report_init(folder, name, *files)
        for path in map(Path, sys.argv[1:]):
            grid = read_grid(path)
            report_routes(folder, path.stem, lambda *_, grid=grid: grid.values == FREE, 0, grid.placement.resolution_m)
        for name, (make, size) in GENERATED.items():
            report_routes(folder, name, make, size)


if __name__ == "__main__":
    main()
