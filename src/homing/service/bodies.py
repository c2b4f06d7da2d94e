"""What clients send."""

from datetime import date
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, Strict, ValidatorFunctionWrapHandler, WrapValidator

from homing.learning.adapting.presets import Preset
from homing.navigation.trips import MAX_INSTRUCTION_CHARACTERS
from homing.world.building import MAX_COORDINATE_M, LinkKind


def _one_complaint(wanted: str) -> WrapValidator:
    """Pydantic would complain once for each member of a union."""

    def validate(value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
        try:
            return handler(value)
        except ValueError:
            raise ValueError(f"Input should be {wanted}") from None

    return WrapValidator(validate)


Label = Annotated[str, Field(min_length=1, max_length=200)]
Metres = Annotated[float, Field(ge=-MAX_COORDINATE_M, le=MAX_COORDINATE_M), Strict()]
Position = Annotated[tuple[Metres, Metres, Metres], Strict(False)]
Number = Annotated[int, Field(ge=1, le=2**53)]
PlaceField = Annotated[
    Label | int | Annotated[list[Metres], Field(min_length=2, max_length=3)],
    _one_complaint("a place's id, its name, or 2 or 3 coordinates"),
    Field(description="A place's id, its name where that is unique, or coordinates."),
]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, use_attribute_docstrings=True)


class _Instruction(Body):
    text: str = Field(min_length=1, max_length=MAX_INSTRUCTION_CHARACTERS, examples=["bring this to the kitchen"])
    """The instruction."""
    heading_deg: float | None = None
    """Which way the robot faces, clockwise from +y."""
    user: str | None = Field(None, min_length=1, max_length=100)
    """Who is asking, so that "my desk" is theirs."""
    avoid: list[Literal["stairs", "lift"]] | None = Field(None, max_length=10)
    """The kinds of link to keep off. Default: the site's setting."""


class TripOrder(_Instruction):
    start: PlaceField = Field(examples=["entrance"])


class DriveOrder(_Instruction):
    start: Label = Field(examples=["entrance"])
    """The id of the place that the robot will report first."""


class Verdict(Body):
    goal: PlaceField | None = None
    """Where the trip should have ended: an id, a name or coordinates."""
    ok: bool | None = None
    """Whether it ended at the right place."""
    stop: int | None = Field(None, ge=0, le=2**31)
    """Which stop this is about, counted from 0. Default: the last."""


class Sight(Body):
    text: str = Field(max_length=2000)
    heading_deg: float | None = None
    elevation_deg: float = 0.0


class Way(Body):
    target: Label
    position: Position
    kind: LinkKind = "level"


class Sighting(Body):
    place: Label = Field(examples=["entrance"])
    """The id of the place where the robot is. Whatever else is left out stays as the site knows it."""
    position: Position | None = None
    """x, y, z in metres. A new place needs it."""
    name: Label | None = None
    floor: Annotated[Annotated[int, Field(ge=-1000, le=1000)] | Label, _one_complaint("a number or a name")] | None = (
        None
    )
    sees: list[Annotated[str, Field(max_length=2000)] | Sight] | None = Field(None, max_length=500)
    """Words for what the robot sees."""
    moves: list[Way] | None = Field(None, max_length=100)
    """Every place that it can reach from here in one step."""
    number: Number | None = None
    """Counts the drive's steps from 1. Repeating a number repeats its answer, so that a retry is safe."""


class FlightOrder(Body):
    wind_mps: float = Field(0.0, ge=0, examples=[4])
    payload_kg: float = Field(0.0, ge=0, examples=[0.3])
    """The pilot is not told of it."""
    height_m: float | None = None
    """Above the floor. Default: 1.2 m, or the camera's height on a Matterport map."""
    pilot: Literal["default", "observer", "pd"] = "default"
    """The last two are classical."""
    seed: int = Field(0, ge=0, le=2**31)
    confirmed: bool = False
    """Needed when the trip is not sure."""


class Lesson(Body):
    words: Label
    place: PlaceField
    user: str | None = Field(None, min_length=1, max_length=100)
    """Teach it for this user alone, as for "my desk"."""


class Confirmation(Body):
    place: PlaceField | None = None
    """Move it there."""


class ErasureOrder(Body):
    user: str | None = Field(None, min_length=1, max_length=100)
    """Erase this person's trips, feedback and words."""
    before: Annotated[date, Strict(False)] | None = None
    """Erase the trips before this day in UTC, and keep the names that they taught."""


class AdaptOrder(Body):
    preset: Preset = "default"


class RollbackOrder(Body):
    version: Number | None = None
    """Default: the model that the current one replaced."""
