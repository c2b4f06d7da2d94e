"""A building from an occupancy map for each floor, and the named poses on them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from homing.errors import InputError
from homing.world.building import ASSUMED_STOREY_M, Building, Link, Place
from homing.world.formats.occupancy.grid import FREE, OCCUPIED, Grid, kept_out, read_grid
from homing.world.formats.occupancy.picture import picture_of
from homing.world.formats.poses import read_poses
from homing.world.formats.sources import MapOptions, naming
from homing.world.formats.tables import as_floor
from homing.world.inspection import cut_off_warnings
from homing.world.roadmap.roadmap import build_roadmap

DEFAULT_ROBOT_RADIUS_M = 0.22  # that of Nav2's sample robot
_MOST_RADIUS_M = 10.0
_Floor = int | str


def building_of_grids(paths: tuple[Path, ...], options: MapOptions) -> Building:
    radius_m = DEFAULT_ROBOT_RADIUS_M if options.robot_radius_m is None else options.robot_radius_m
    if not 0 <= radius_m <= _MOST_RADIUS_M:
        raise InputError(f"A robot's radius is from 0 to {_MOST_RADIUS_M:g} metres, not {radius_m:g}.")
    if len(options.keepout) not in (0, len(paths)):
        raise InputError(f"There are {len(paths)} maps and {len(options.keepout)} keep-out masks. Give one for each.")
    poses, notes = _poses_by_floor(len(paths), options)
    links = list(_lift_links(poses, options.lifts))
    places, pictures, taken = [], [], {pose.id.casefold() for each in poses.values() for pose in each}
    waypoint_ids = (f"wp{number}" for number in range(1, 10**9) if f"wp{number}" not in taken)
    for index, (path, (floor, stops)) in enumerate(zip(paths, poses.items(), strict=True)):
        grid = read_grid(path)
        forbidden = kept_out(grid, read_grid(options.keepout[index])) if options.keepout else None
        if forbidden is not None and not forbidden.any():
            notes.append(f"Warning: {options.keepout[index].name} keeps the robot out of nothing on {path.name}.")
        with naming(path):
            level = _level(grid, forbidden, radius_m, stops, waypoint_ids)
        height_m = index * ASSUMED_STOREY_M
        places += [replace(p, floor=floor, position=(*p.position[:2], height_m)) for p in level.places.values()]
        links += level.all_links()
        notes += [*grid.notes, *level.notes]
        pictures.append(picture_of(grid, forbidden, floor, radius_m))
    if options.robot_radius_m is None:
        notes.append(f"Links are clear for a robot of radius {radius_m:g} m. --robot-radius gives your robot's.")
    if len(paths) > 1 and not options.lifts:
        notes.append("Warning: nothing joins the floors. --lift NAME joins them at the poses of that name.")
    if any(place.restricted for place in places):
        notes.append("A restricted pose closes its own spot. To close the room around it, use a keep-out mask.")
    building = Building(paths[0].stem, places, links, notes, pictures)
    building.check()
    building.notes += tuple(f"Warning: {warning}" for warning in cut_off_warnings(building))
    return building


def _level(
    grid: Grid, forbidden: np.ndarray | None, radius_m: float, stops: list[Place], waypoint_ids: Iterator[str]
) -> Building:
    free = grid.values == FREE if forbidden is None else (grid.values == FREE) & ~forbidden
    cell_m = grid.placement.resolution_m
    cells = grid.placement.to_cells(np.array([complex(*stop.position[:2]) for stop in stops], complex))
    roadmap = build_roadmap(free, radius_m / cell_m, 1 / cell_m, cells)
    if roadmap is None:
        raise InputError(
            f"a robot of radius {radius_m:g} m fits nowhere in its free space. "
            "Check the radius, and the map's resolution, negate and thresholds."
        )
    waypoints = [
        Place(next(waypoint_ids), (point.real, point.imag, 0.0), has_generated_id=True)
        for point in grid.placement.to_metres(roadmap.waypoints).round(9).tolist()
    ]
    ids = [place.id for place in waypoints + stops]
    links = [Link(ids[one], ids[other]) for one, other in np.hstack([roadmap.links, roadmap.links[::-1]]).T.tolist()]
    notes = []
    for index in np.flatnonzero(~roadmap.fits):
        stop, gap_m = stops[index], roadmap.clearance[index] * cell_m
        too_near = f"is {gap_m:.2f} m from an obstacle, and the robot's radius is {radius_m:g} m"
        fault = _fault_at(cells[index], grid, free) or too_near
        label = stop.id if stop.name == stop.id else f"{stop.id} ({stop.name})"
        notes.append(f"Warning: {label} at ({stop.position[0]:g}, {stop.position[1]:g}) {fault}, so it has no link.")
    return Building("", stops + waypoints, links, notes)


def _fault_at(point: complex, grid: Grid, free: np.ndarray) -> str | None:
    row, column = round(point.imag), round(point.real)
    if not (0 <= row < free.shape[0] and 0 <= column < free.shape[1]):
        return "is outside the map"
    if grid.values[row, column] != FREE:
        return "is in a wall or obstacle" if grid.values[row, column] == OCCUPIED else "is not in known free space"
    return None if free[row, column] else "is in a keep-out zone"


def _poses_by_floor(maps: int, options: MapOptions) -> tuple[dict[_Floor, list[Place]], list[str]]:
    """Each map's floor and its poses, with ids that differ, and notes."""
    files, notes = [], []
    for path in options.labels:
        with naming(path):
            places, file_notes = read_poses(path)
        files.append(places)
        notes += file_notes
    floors = _floor_names(maps, options, files)
    poses: dict[_Floor, list[Place]] = {floor: [] for floor in floors}
    by_spelling = {str(floor).casefold(): floor for floor in floors}
    for index, (path, places) in enumerate(zip(options.labels, files, strict=True)):
        own_floor = floors[0] if maps == 1 else floors[index] if len(files) == maps else None
        for place in places:
            floor = own_floor if place.floor is None else by_spelling.get(str(place.floor).casefold())
            if floor is None:
                problem = "has no floor" if place.floor is None else f"is on the floor {place.floor!r:.80}"
                raise InputError(
                    f"{path}: {place.id!r:.80} {problem}, and the maps are of {', '.join(map(str, floors)):.200}. "
                    "Give a map and a --floor for each floor, and one file of poses for each or a floor for each pose."
                )
            poses[floor].append(place)
    return _with_distinct_ids(poses, notes), notes


def _floor_names(maps: int, options: MapOptions, files: list[list[Place]]) -> list[_Floor]:
    """As given, or as the poses have them if each map's file names one floor, or else counted from 1."""
    names = [as_floor(floor.strip()) for floor in options.floors]
    if not names:
        in_files = [{place.floor for place in places} for places in files]
        names = [floors.pop() for floors in in_files if len(floors) == 1] if len(files) == maps else []
        if len(set(names) - {None}) != maps:
            names = list(range(1, maps + 1))
    if len(names) != maps or len({str(name).casefold() for name in names if name is not None}) != maps:
        raise InputError(f"There are {maps} maps, so give {maps} different floors, not {options.floors!r:.200}.")
    return [name for name in names if name is not None]


def _with_distinct_ids(poses: dict[_Floor, list[Place]], notes: list[str]) -> dict[_Floor, list[Place]]:
    """`lift` on two floors is `lift@1` and `lift@2`. Twice on one floor, the second is `lift#2`."""
    floors_with = Counter(place_id for places in poses.values() for place_id in {place.id for place in places})
    seen: Counter[str] = Counter()
    distinct: dict[_Floor, list[Place]] = {floor: [] for floor in poses}
    for floor, place in ((floor, place) for floor, places in poses.items() for place in places):
        place_id = place.id if floors_with[place.id] == 1 else f"{place.id}@{floor}"
        seen[place_id] += 1
        if is_repeated := seen[place_id] > 1:
            place_id = f"{place_id}#{seen[place_id]}"
            notes.append(f"Another pose is also called {place.id}. Its id is {place_id}.")
        distinct[floor].append(replace(place, id=place_id, has_generated_id=is_repeated))
    return distinct


def _lift_links(poses: dict[_Floor, list[Place]], lifts: tuple[str, ...]) -> Iterator[Link]:
    for lift in lifts:
        stops = [[place.id for place in places if _is_called(place, lift)] for places in poses.values()]
        if max(map(len, stops)) > 1:
            raise InputError(f"Two poses on one floor are called {lift!r:.80}. Give each lift a name of its own.")
        served = [ids[0] for ids in stops if ids]
        if len(served) < 2:
            raise InputError(f"The lift {lift!r:.80} needs a pose of that name or alias on at least two floors.")
        for below, above in pairwise(served):
            yield from (Link(below, above, "lift"), Link(above, below, "lift"))


def _is_called(place: Place, name: str) -> bool:
    return name.casefold() in map(str.casefold, (place.id, place.name or "", *place.aliases))
