"""Putting a view into words, from how well it matches each entry of the vocabulary."""

import tomllib
from importlib.resources import files

from torch import Tensor

_VOCABULARY = tomllib.loads(files(__package__).joinpath("vocabulary.toml").read_text("utf-8"))
_BLANKS, _ROOMS, _THINGS = (_VOCABULARY[kind] for kind in ("blanks", "rooms", "things"))
ENTRIES: list[str] = [*_BLANKS, *_ROOMS, *_THINGS]
PROMPTS: list[str] = [_VOCABULARY["prompt"].format(entry) for entry in ENTRIES]

_MIN_ROOM_SHARE = 0.3
_MIN_THING_SHARE = 0.1
_MAX_THINGS = 3


def caption(logits: Tensor) -> str:
    """Such as "a kitchen with a stove and a sink", from a view's logit for each of the PROMPTS."""
    blanks, rooms, things = logits.split([len(_BLANKS), len(_ROOMS), len(_THINGS)])
    room = _likeliest(_ROOMS, rooms, blanks, _MIN_ROOM_SHARE, 1)
    seen = _likeliest(_THINGS, things, blanks, _MIN_THING_SHARE, _MAX_THINGS)
    return " with ".join([*room, " and ".join(seen)] if seen else room) or ENTRIES[int(logits.argmax())]


def _likeliest(entries: list[str], logits: Tensor, blank_logits: Tensor, min_share: float, most: int) -> list[str]:
    """The best entries, among those that hold enough of the belief against each other and the blanks."""
    shares = (logits - logits.logsumexp(0).logaddexp(blank_logits.logsumexp(0))).exp()
    return [entries[index] for index in shares.topk(most).indices if shares[index] >= min_share]
