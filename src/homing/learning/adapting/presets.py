"""The ways in which a site can adapt."""

from typing import Literal, get_args

from homing.errors import InputError

Preset = Literal["default", "paper", "paper-ndtw", "paper-continual", "paper-hybrid"]


def check_preset(name: str) -> None:
    if name not in get_args(Preset):
        raise InputError(f"There is no preset {name!r:.40}. Choose from {', '.join(get_args(Preset))}.")
