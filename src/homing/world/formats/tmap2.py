"""Topological maps of LCAS's topological_navigation: nodes, each with the edges that leave it."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, FiniteFloat, TypeAdapter

from homing.documents import Id, check_document
from homing.world.building import Building, Link, Place
from homing.world.formats.nav2 import notes_on_frames
from homing.world.geometry import yaw_of_quaternion

_Condition = Annotated[str, BeforeValidator(lambda given: "True" if given in (None, "") else str(given).strip())]
"""When a robot may pass."""


class _Position(BaseModel):
    x: FiniteFloat
    y: FiniteFloat
    z: FiniteFloat = 0.0


class _Quaternion(BaseModel):
    x: FiniteFloat = 0.0
    y: FiniteFloat = 0.0
    z: FiniteFloat = 0.0
    w: FiniteFloat = 0.0


class _Pose(BaseModel):
    position: _Position
    orientation: _Quaternion = _Quaternion()


class _Restricted(BaseModel):
    restrictions_planning: _Condition = "True"
    restrictions_runtime: _Condition = "True"

    @property
    def conditions(self) -> set[str]:
        return {self.restrictions_planning, self.restrictions_runtime}

    @property
    def is_forbidden(self) -> bool:
        return "false" in map(str.casefold, self.conditions)


class _Edge(_Restricted):
    node: Id


class _Node(_Restricted):
    name: Id
    pose: _Pose
    parent_frame: str = "map"
    edges: list[_Edge] | None = Field(default=None, fail_fast=True)


class _Entry(BaseModel):
    node: _Node


class _Map(BaseModel):
    name: Id | None = None
    nodes: list[_Entry] = Field(fail_fast=True)


def building_of_tmap2(document: Any, path: Path) -> Building:
    tmap = check_document(document, TypeAdapter(_Map), str(path))
    nodes = [entry.node for entry in tmap.nodes]
    edges = [(node, edge) for node in nodes for edge in node.edges or ()]
    links = (Link(node.name, edge.node, closed=edge.is_forbidden) for node, edge in edges)
    notes = notes_on_frames({node.name: node.parent_frame for node in nodes}, path)
    conditions = {condition for each in (*nodes, *(edge for _, edge in edges)) for condition in each.conditions}
    if unread := ", ".join(sorted(each for each in conditions if each.casefold() not in ("true", "false"))):
        notes.append(f"Restrictions that depend on the robot are not read, so routes ignore them: {unread:.500}.")
    return Building(tmap.name or path.name.split(".")[0], map(_place, nodes), links, notes)


def _place(node: _Node) -> Place:
    at, yaw = node.pose.position, yaw_of_quaternion(**dict(node.pose.orientation))
    return Place(node.name, (at.x, at.y, at.z), node.name, restricted=node.is_forbidden, yaw=yaw)
