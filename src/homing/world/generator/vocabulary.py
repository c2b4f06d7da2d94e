"""The generator's word lists and speaking styles, and the expansion of their phrase patterns."""

import random
import re
import tomllib
from importlib.resources import files
from typing import Any

from homing.errors import InputError


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(name).read_text("utf-8"))


VOCABULARY = _read("vocabulary.toml")
STYLES = {"plain": {"phrases": {}, "rooms": {}, "things": {}}, **_read("styles.toml")}
_CHOICE = re.compile(r"\(([^()]*)\)")
_SLOT = re.compile(r"\{(\w+)\}")


class Voice:
    """One way of speaking."""

    def __init__(self, style: str, rng: random.Random) -> None:
        if style not in STYLES:
            raise InputError(f"There is no speaking style {style!r}. Choose from {', '.join(STYLES)}.")
        self._style, self._rng = STYLES[style], rng
        self._phrases = VOCABULARY["phrases"] | self._style["phrases"]

    def say(self, phrase: str, /, **slots: str) -> str:
        return self.expand(self._rng.choice(self._phrases[phrase]), **slots)

    def expand(self, pattern: str, /, **slots: str) -> str:
        """Pick one side of each (a|b), and fill each {slot} from the arguments or else from the phrase of that name."""
        while "(" in pattern:
            pattern = _CHOICE.sub(lambda choice: self._rng.choice(choice[1].split("|")), pattern)
        filled = _SLOT.sub(
            lambda slot: self.expand(slots[slot[1]]) if slot[1] in slots else self.say(slot[1], **slots), pattern
        )
        return re.sub(" +", " ", filled)

    def room(self, kind: str) -> str:
        return self._style["rooms"].get(kind, VOCABULARY["rooms"][kind]["called"])

    def thing(self, pattern: str) -> str:
        return self._style["things"].get(usual_word(pattern), pattern)

    def mistype(self, text: str) -> str:
        """Drop, double or swap a letter."""
        at = self._rng.randrange(max(len(text) - 1, 1))
        one, two = text[at : at + 1], text[at + 1 : at + 2]
        return text[:at] + self._rng.choice((two, one + one + two, two + one)) + text[at + 2 :]


def usual_word(pattern: str) -> str:
    """The first side of each choice."""
    return _CHOICE.sub(lambda choice: choice[1].split("|")[0], pattern)
