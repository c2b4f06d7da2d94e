"""What a robot is told, and what it reports."""

import re
from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, ValidationError

from homing.errors import HomingError, InputError
from homing.navigation.trips import MAX_INSTRUCTION_CHARACTERS, check_text

MAX_MESSAGE_CHARACTERS = 16_000
State = Literal["ready", "asked", "queued", "driving", "waiting", "arrived", "failed", "stopped", "learned", "ignored"]
Publish = Callable[[dict[str, Any]], None]
_Label = Annotated[str, Field(min_length=1, max_length=200)]


class TripError(HomingError):
    """A trip cannot begin or go on. `cause` says why in one word, for programs."""

    def __init__(self, cause: str, sentence: str) -> None:
        super().__init__(sentence)
        self.cause = cause


class Message(BaseModel, frozen=True, strict=True):
    """One thing that was said to the robot."""

    text: str = ""
    user: Annotated[str, Field(min_length=1, max_length=100)] | None = None
    id: _Label | int | None = None
    """The sender's own, which every event about this message repeats."""
    avoid: list[Literal["stairs", "lift"]] | None = None
    floor: _Label | int | None = None
    """Where the robot is, which its pose cannot tell."""
    start: _Label | None = None
    """Only for a fleet, which has no one pose."""

    @classmethod
    def read(cls, raw: str) -> "Message":
        """Plain text, or a JSON object."""
        if len(raw) > MAX_MESSAGE_CHARACTERS:
            raise InputError(f"A message may have {MAX_MESSAGE_CHARACTERS:,} characters, and this has {len(raw):,}.")
        try:
            message = cls.model_validate_json(raw) if raw.lstrip().startswith("{") else cls(text=raw)
        except ValidationError as error:
            fault = error.errors()[0]
            raise InputError(f"{(*fault['loc'], 'The message')[0]}: {fault['msg']}.") from error
        if message.text or message.floor is None:
            check_text("text", message.text, MAX_INSTRUCTION_CHARACTERS)
        return message

    def event(self, state: State, sentence: str, **details: Any) -> dict[str, Any]:
        """What to publish about this message."""
        return {"state": state, "message": sentence, "text": self.text, "user": self.user, "id": self.id} | details


def text_in(raw: str) -> str:
    """The text of a message that cannot be read as a whole. A halt in it still counts."""
    return match[1] if (match := re.search(r'"text"\s*:\s*"([^"]*)', raw)) else raw
