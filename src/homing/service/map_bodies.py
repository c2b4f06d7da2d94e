"""What clients send to change the map."""

from typing import Annotated, Literal

from pydantic import Field

from homing.service.bodies import Body, Label, Metres, PlaceField
from homing.site.editing import MAX_BLOCK_LAPSE_S
from homing.world.building import MAX_ALIASES, MAX_VIEW_CHARACTERS, MAX_VIEWS, MAX_YAW

Spot = Annotated[list[Metres], Field(min_length=2, max_length=3, description="x, y and, if wanted, z, in metres.")]
Yaw = Annotated[
    float, Field(ge=-MAX_YAW, le=MAX_YAW, description="Which way to face there: radians anticlockwise from +x.")
]
Aliases = Annotated[list[Label], Field(max_length=MAX_ALIASES)]


class Naming(Body):
    place: PlaceField = Field(examples=["office_south"])
    name: Label | None = Field(examples=["Ana's office"])
    """Null goes back to the map's name."""


class Aliasing(Body):
    place: PlaceField = Field(examples=["office_south"])
    add: Aliases = Field([], examples=[["the fishbowl"]])
    remove: Aliases = Field([])


class Restriction(Body):
    place: PlaceField = Field(examples=["store"])
    restricted: bool = Field(examples=[False])


class NewPlace(Body):
    name: Label = Field(examples=["mail room"])
    position: Spot = Field(examples=[[11, 2]])
    id: Label | None = None
    """Default: one made from the name. Give it to make a retry safe: an id that is in use is refused."""
    floor: Label | int | None = None
    """Needed where there are several."""
    yaw: Yaw | None = None
    sees: list[Annotated[str, Field(max_length=MAX_VIEW_CHARACTERS)]] = Field([], max_length=MAX_VIEWS)
    links: list[PlaceField] | None = Field(None, max_length=100)
    """The places to link it to, both ways. Default: the nearest."""


class Moving(Body):
    place: PlaceField = Field(examples=["office_south"])
    position: Spot | None = None
    yaw: Yaw | None = None


class Restoring(Body):
    id: Label
    """That of a deleted place."""


class LinkEnds(Body):
    one: PlaceField = Field(examples=["hall_3"])
    other: PlaceField = Field(examples=["kitchen"])


class Closure(LinkEnds):
    closed: bool = Field(examples=[True])


class NewRules(Body):
    avoid: list[Literal["stairs", "lift"]] | None = Field(None, max_length=2)
    """What a trip keeps off unless it says otherwise. Null leaves it as it is."""
    block_lapse_s: float | None = Field(None, ge=1, le=MAX_BLOCK_LAPSE_S)
    """How long a link stays shut after a robot finds it blocked."""
