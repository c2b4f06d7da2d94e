"""What the traffic editor saves, as far as it is read."""

from itertools import product
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, model_validator

from homing.documents import check_document
from homing.errors import InputError
from homing.world.building import MAX_COORDINATE_M

MOST_LEVELS = _MOST_LIFTS = 200
Number = Annotated[float, Field(ge=-MAX_COORDINATE_M, le=MAX_COORDINATE_M)]
Text = Annotated[str, BeforeValidator(lambda value: "" if value is None else value)]
_Item = TypeVar("_Item")
Items = Annotated[list[_Item], Field(fail_fast=True)]  # or every fault in a long list is collected


class _Parameters(BaseModel):
    """Each is a type code and a value."""

    bidirectional: tuple[int, bool] = (4, False)
    graph_idx: tuple[int, int] = (2, 0)
    distance: tuple[int, Number] = (3, 0.0)
    lift_cabin: tuple[int, Text] = (1, "")


_UNSET = _Parameters()


class Vertex(NamedTuple):
    x: Number
    y: Number
    z: Number = 0.0
    name: Text = ""
    parameters: _Parameters | None = None


class Edge(NamedTuple):
    start: int
    end: int
    parameters: _Parameters | None = None


class Entry(BaseModel):
    model_config = ConfigDict(protected_namespaces=())

    @model_validator(mode="before")
    @classmethod
    def _without_empty_keys(cls, given: Any) -> Any:
        return {key: value for key, value in given.items() if value is not None} if isinstance(given, dict) else given


class _Model(Entry):
    model_name: Text
    x: Number
    y: Number


class _Drawing(Entry):
    filename: Text = Field(default="", pattern="^[^\\x00]*$")


class Level(Entry):
    drawing: _Drawing = _Drawing()
    elevation: Number = 0.0
    vertices: Items[Vertex] = []
    lanes: Items[Edge] = []
    walls: Items[Edge] = []
    measurements: Items[Edge] = []
    fiducials: Items[tuple[Number, Number, Text]] = []
    models: Items[_Model] = []


class Lift(Entry):
    x: Number
    y: Number
    yaw: Number = 0.0
    width: Number
    depth: Number
    reference_floor_name: Text = ""
    lowest_floor: Text = ""
    highest_floor: Text = ""
    level_doors: dict[Text, Any] = {}


class _MapParameters(Entry):
    generate_crs: tuple[int, Text] = (1, "")


class Map(Entry):
    name: Text | None = Field(default=None, validation_alias=AliasChoices("building_name", "name"))
    parameters: _MapParameters = _MapParameters()
    coordinate_system: str = "reference_image"
    reference_level_name: Text | None = None
    levels: dict[Text, Level] = Field(min_length=1, max_length=MOST_LEVELS)
    lifts: dict[Text, Lift] = Field(default={}, max_length=_MOST_LIFTS)

    @property
    def reference_name(self) -> str:
        """The level whose drawing sets the frame."""
        return self.reference_level_name or next(iter(self.levels))


def parse_map(parsed: object, path: Path) -> Map:
    document = check_document(parsed, TypeAdapter(Map), str(path))
    _check_edges(document, path)
    for name, lift in document.lifts.items():
        for level in {lift.lowest_floor, lift.highest_floor} - {"", *document.levels}:
            raise InputError(f"{path}: the lift {name:.80} ends at {level!r:.80}, which is no level.")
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
