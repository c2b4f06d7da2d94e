"""The recipe: find every reading of the words, plan each, and fly only if they all agree."""

from dataclasses import replace

from homing.errors import InputError
from homing.flight.commands.draft import Draft
from homing.flight.commands.planning import plan_steps
from homing.flight.commands.reading import find_readings
from homing.flight.commands.refusal import CommandRefusedError
from homing.flight.plan import DEFAULT_START, START_HEADING_DEG, Geofence, Plan, Point, format_point

_MOST_STEPS_SHOWN = 4


def parse_command(
    text: str,
    start: Point = DEFAULT_START,
    geofence: Geofence | None = None,
    *,
    heading_deg: float = START_HEADING_DEG,
    home: Point | None = None,
) -> Plan:
    """The plan for a drone at `start`. With no geofence, the default one is put around the start.

    `home` is where the drone took off, if that was before this command.

    Raises:
        CommandRefusedError: with the reason, unless every word is understood, every reading of them gives the same
            flight, and the whole flight is within bounds.
    """
    start = (float(start[0]), float(start[1]), float(start[2]))
    blank = Draft(start, home or start, geofence or Geofence(centre=start), heading_deg=heading_deg)
    if breach := blank.geofence.breach(start):
        raise InputError(f"The start {format_point(start)} is {breach}.")
    # A reading that cannot be flown refuses the command too: it may be the one that was meant.
    plans = [Plan(start=start, steps=plan_steps(steps, replace(blank, steps=[]))) for steps in find_readings(text)]
    for other in plans[1:]:
        if other.to_json() != plans[0].to_json():
            raise CommandRefusedError(text, _both_readings(plans[0], other))
    return plans[0]


def _both_readings(*plans: Plan) -> str:
    """The two flights from the step at which they part."""
    pairs = zip(*(plan.to_json()["steps"] for plan in plans), strict=False)
    shared = next((index for index, (one, other) in enumerate(pairs) if one != other), None)
    first = min(len(plan.steps) for plan in plans) - 1 if shared is None else shared
    shown = []
    for lines in sorted((plan.describe()[first:] for plan in plans), key=len):
        unshown = len(lines) - _MOST_STEPS_SHOWN
        shown.append("; ".join(lines[:_MOST_STEPS_SHOWN]) + (f"; and {unshown} more" if unshown > 0 else ""))
    where = f"from step {first + 1} " if first else ""
    return f"it has two readings, and {where}may mean [{shown[0]}] or [{shown[1]}]"
