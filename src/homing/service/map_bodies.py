"""What clients send to change the map."""

from pydantic import Field

from homing.service.bodies import Body, Label, PlaceField


class Naming(Body):
    place: PlaceField = Field(examples=["office_south"])
    name: Label | None = Field(examples=["Ana's office"])
    """Null goes back to the map's name."""


class Closure(Body):
    one: PlaceField = Field(examples=["hall_3"])
    other: PlaceField = Field(examples=["kitchen"])
    closed: bool = Field(examples=[True])
