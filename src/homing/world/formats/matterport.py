"""Matterport3D connectivity graphs, with a caption for each of a place's 36 views."""

from pathlib import Path
from typing import Annotated, NotRequired

from pydantic import Field, FiniteFloat, TypeAdapter
from typing_extensions import TypedDict

from homing.documents import read_document
from homing.errors import InputError
from homing.world.building import PANORAMA_VIEWS, Building, Link, Place, View

_SUFFIX = "_connectivity.json"
_LEAST_OBJECT_CONFIDENCE = 0.6
_LEAST_STAIR_CLIMB_M = 0.35


class _Viewpoint(TypedDict):
    image_id: str
    pose: Annotated[list[FiniteFloat], Field(min_length=16, max_length=16)]
    included: bool
    unobstructed: list[bool]


class _Object(TypedDict):
    obj_class: str
    confidence: NotRequired[FiniteFloat]


class _Caption(TypedDict):
    global_cap: str
    dense_cap: NotRequired[list[_Object]]


_GRAPH = TypeAdapter(list[_Viewpoint])
_CAPTIONS = TypeAdapter(dict[str, dict[Annotated[int, Field(ge=0, lt=36)], _Caption]])


def read_scan(folder: Path, scan: str | None, *, with_views: bool = True) -> Building:
    graph_path = folder / "connectivity" / f"{scan}{_SUFFIX}"
    if not graph_path.is_file():
        scans = sorted(path.name.removesuffix(_SUFFIX) for path in folder.glob(f"connectivity/*{_SUFFIX}"))
        if not scans:
            raise InputError(f"{folder} has no connectivity/<scan>{_SUFFIX} files.")
        problem = f"has no scan {scan!r}" if scan else "needs a scan to be named (--scan)"
        raise InputError(f"{folder} {problem}. It holds {len(scans)}, such as {', '.join(scans[:3])}.")
    viewpoints = read_document(graph_path, _GRAPH)
    if any(len(viewpoint["unobstructed"]) != len(viewpoints) for viewpoint in viewpoints):
        raise InputError(f"{graph_path}: every viewpoint needs {len(viewpoints)} `unobstructed` flags.")
    included = [viewpoint for viewpoint in viewpoints if viewpoint["included"]]
    views = _read_views(folder / "captions" / f"{scan}.json", included) if with_views else {}
    places = [
        Place(
            viewpoint["image_id"],
            (viewpoint["pose"][3], viewpoint["pose"][7], viewpoint["pose"][11]),
            views=views.get(viewpoint["image_id"], ()),
            above_floor_m=1.5,  # the tripod's usual height; the files' own estimates range from 0 to 8 m
        )
        for viewpoint in included
    ]
    links = [
        Link(
            source["image_id"],
            target["image_id"],
            "stairs" if abs(source["pose"][11] - target["pose"][11]) > _LEAST_STAIR_CLIMB_M else "level",
        )
        for source in included
        for target, unobstructed in zip(viewpoints, source["unobstructed"], strict=True)
        if unobstructed and target["included"]
    ]
    return Building(str(scan), places, links)


def _read_views(path: Path, viewpoints: list[_Viewpoint]) -> dict[str, tuple[View, ...]]:
    captions = read_document(path, _CAPTIONS)
    for viewpoint in viewpoints:
        if viewpoint["image_id"] not in captions:
            raise InputError(f"{path} has no captions for the viewpoint {viewpoint['image_id']}.")
    return {
        place: tuple(
            PANORAMA_VIEWS[index]._replace(text=_describe(caption)) for index, caption in sorted(by_index.items())
        )
        for place, by_index in captions.items()
    }


def _describe(caption: _Caption) -> str:
    objects = dict.fromkeys(
        found["obj_class"]
        for found in caption.get("dense_cap", ())
        if found.get("confidence", 1.0) >= _LEAST_OBJECT_CONFIDENCE
    )
    return ", ".join([caption["global_cap"], *objects])
