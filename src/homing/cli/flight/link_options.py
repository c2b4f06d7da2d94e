"""The options of a flight over MAVLink, which `homing fly` and `homing go --fly` share."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from homing.errors import InputError


def option_group(name: str, group: Any) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command an option for each field of a dataclass, and pass it an instance as the argument `name`."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def grouped(**arguments: Any) -> None:
            values = {field.name: arguments.pop(field.name) for field in fields(group)}
            command(**arguments, **{name: group(**values)})

        parameters = [
            each.replace(kind=each.KEYWORD_ONLY)
            for parameter in inspect.signature(command).parameters.values()
            for each in (inspect.signature(group).parameters.values() if parameter.name == name else [parameter])
        ]
        grouped.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        grouped.__annotations__ = {each.name: each.annotation for each in parameters}
        return grouped

    return decorate


@dataclass(frozen=True, kw_only=True)
class LinkOptions:
    """Without `link`, only the geofence may be given, and is the simulation's."""

    link: Annotated[
        str | None,
        typer.Option(help="Fly a PX4 or ArduPilot vehicle over MAVLink: udp:127.0.0.1:14540 or /dev/ttyUSB0:921600."),
    ] = None
    fence_radius: Annotated[
        float | None, typer.Option(help="The geofence: metres from home, or from a simulated start (50).")
    ] = None
    fence_ceiling: Annotated[
        float | None, typer.Option(help="The geofence: metres above the ground (30 in simulation).")
    ] = None
    take_control: Annotated[
        bool, typer.Option("--take-control", help="With --link: really fly. Without it, only the checks are made.")
    ] = False
    arm: Annotated[bool, typer.Option("--arm", help="With --link: arm a vehicle that is on the ground.")] = False
    control: Annotated[
        Literal["position", "rates"],
        typer.Option(help="With --link: correct the autopilot's position loop, or replace it with Homing's pilot."),
    ] = "position"
    mass: Annotated[float | None, typer.Option(help="For --control rates: the vehicle's kilograms, as flown.")] = None
    max_thrust: Annotated[float | None, typer.Option(help="For --control rates: newtons from all rotors.")] = None
    min_battery: Annotated[
        int, typer.Option(min=0, max=100, help="With --link: the percentage under which it refuses, or lands.")
    ] = 20
    system: Annotated[
        int | None, typer.Option(min=1, max=255, help="With --link: which vehicle, if there are several.")
    ] = None
    log: Annotated[
        Path | None, typer.Option(help="With --link: a new file for the log. Default: flight-DATE-TIME.tlog.")
    ] = None

    def check(self, pilot: str) -> None:
        """Raises `InputError` if the options do not go together."""
        if self.link is None:
            for field in fields(LinkOptions):
                if getattr(self, field.name) != field.default and not field.name.startswith("fence"):
                    raise InputError(f"--{field.name.replace('_', '-')} goes with --link.")
        elif self.fence_radius is None or self.fence_ceiling is None:
            raise InputError("--link needs --fence-radius and --fence-ceiling.")
        elif self.control == "rates" and (self.mass is None or self.max_thrust is None):
            raise InputError("--control rates needs --mass and --max-thrust.")
        elif self.control != "rates" and pilot != "default":
            raise InputError("With --link, --pilot goes with --control rates.")
