"""From a command in plain words to a flight plan."""

from homing.flight.commands.parser import parse_command
from homing.flight.commands.refusal import CommandRefusedError

__all__ = ["CommandRefusedError", "parse_command"]
