"""The families of phrases that a step is made of. Each name is a rule of `data/grammar.lark`."""

from homing.flight.commands.phrase import Phrase

FIGURES = ("orbit", "shape", "line", "waypoints")
STEPS = ("go_to", "take_off", "hold", "turn", "land", "cruise", "repeat", *FIGURES)
LEADS = ("go", "come", "do", "onward")
VERBS = (*LEADS, "verb", "hover", "steady", "spin", "face", "swing", "shape_verb", "line_verb")

PLACES = ("point", "home", "start_place", "pad", "origin", "previous", "offset", "over", "axes", "by")
HEIGHTS = ("height", "bare_height", "level", "at", "ground", "start_height")
AMOUNTS = ("distance", "small")
WAYS = ("way", "two_ways")
SIZES = ("size", "radius", "diameter", "sides", "side_length")
ANGLES = ("angle", "turns", "about_turn", "full_circle")
SLOTS: tuple[tuple[str, ...], ...] = (
    *(PLACES, HEIGHTS, WAYS, SIZES, ANGLES, ("duration", "within")),
    *((name,) for name in ("distance", "count", "speed", "side", "winding", "aim", "delay")),
)
"""A step fills each of these at most once."""


def goes(step: Phrase, *directions: str) -> bool:
    """Whether the step's direction is one of these."""
    way = step.get("way")
    return way is not None and way.has(*directions)


def is_vertical(step: Phrase) -> bool:
    """Whether the step's direction is up or down."""
    return goes(step, "up", "down")


def has_aim(move: Phrase) -> bool:
    """Whether the move says which way or where to go."""
    return move.has(*WAYS, *PLACES, *HEIGHTS, "back", "straight", "retrace", "reverse")


def is_measured(move: Phrase) -> bool:
    """Whether the move says how far to go."""
    return move.has(*AMOUNTS, *PLACES, *HEIGHTS, "duration")
