"""What the traffic editor saves, as far as it is read."""

from itertools import product
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, model_validator

from homing.documents import check_document
from homing.errors import InputError
from homing.world.building import MAX_COORDINATE_M
from homing.world.formats.yaml_files import read_yaml

_MOST_LEVELS = _MOST_LIFTS = 200
_Number = Annotated[float, Field(ge=-MAX_COORDINATE_M, le=MAX_COORDINATE_M)]
_Text = Annotated[str, BeforeValidator(lambda value: "" if value is None else value)]
_Item = TypeVar("_Item")
_List = Annotated[list[_Item], Field(fail_fast=True)]  # or every fault in a long list is collected


class _Parameters(BaseModel):
    """Each is a type code and a value."""

    bidirectional: tuple[int, bool] = (4, False)
    graph_idx: tuple[int, int] = (2, 0)
    distance: tuple[int, _Number] = (3, 0.0)
    lift_cabin: tuple[int, _Text] = (1, "")


_UNSET = _Parameters()


class Vertex(NamedTuple):
    x: _Number
    y: _Number
    z: _Number = 0.0
    name: _Text = ""
    parameters: _Parameters | None = None


class Edge(NamedTuple):
    start: int
    end: int
    parameters: _Parameters | None = None


class _Entry(BaseModel):
    model_config = ConfigDict(protected_namespaces=())

    @model_validator(mode="before")
    @classmethod
    def _without_empty_keys(cls, given: Any) -> Any:
        return {key: value for key, value in given.items() if value is not None} if isinstance(given, dict) else given


class _Model(_Entry):
    model_name: _Text
    x: _Number
    y: _Number


class Level(_Entry):
    elevation: _Number = 0.0
    vertices: _List[Vertex] = []
    lanes: _List[Edge] = []
    walls: _List[Edge] = []
    measurements: _List[Edge] = []
    fiducials: _List[tuple[_Number, _Number, _Text]] = []
    models: _List[_Model] = []


class Lift(_Entry):
    x: _Number
    y: _Number
    yaw: _Number = 0.0
    width: _Number
    depth: _Number
    reference_floor_name: _Text = ""
    level_doors: dict[_Text, Any] = {}


class Map(_Entry):
    name: _Text | None = None
    coordinate_system: str = "reference_image"
    reference_level_name: _Text | None = None
    levels: dict[_Text, Level] = Field(min_length=1, max_length=_MOST_LEVELS)
    lifts: dict[_Text, Lift] = Field(default={}, max_length=_MOST_LIFTS)

    @property
    def reference_name(self) -> str:
        """The level whose drawing sets the frame."""
        return self.reference_level_name or next(iter(self.levels))


def read_map_file(path: Path) -> Map:
    document = check_document(read_yaml(path), TypeAdapter(Map), str(path))
    _check_edges(document, path)
    return document


def parameter_of(item: Vertex | Edge, parameter: str) -> Any:
    return getattr(item.parameters or _UNSET, parameter)[1]


def _check_edges(document: Map, path: Path) -> None:
    for (name, level), kind in product(document.levels.items(), ("lanes", "walls", "measurements")):
        for index, edge in enumerate(getattr(level, kind)):
            where = f"{path}: levels.{name}.{kind}[{index}]"
            if not all(0 <= end < len(level.vertices) for end in edge[:2]):
                raise InputError(f"{where} joins vertices {edge.start} and {edge.end} of only {len(level.vertices)}.")
            if kind == "measurements" and parameter_of(edge, "distance") <= 0:
                raise InputError(f"{where} needs a distance above zero.")
