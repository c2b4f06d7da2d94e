"""What a run of words means: a rule of the grammar, with the numbers and phrases that it holds."""

from dataclasses import dataclass, field
from typing import NoReturn

from homing.flight.commands.refusal import CommandRefusedError


@dataclass(frozen=True)
class Phrase:
    """Two phrases are equal when they mean the same, however they were worded."""

    name: str
    parts: tuple["Phrase | float", ...] = ()
    text: str = field(default="", compare=False)
    link: str = ""
    """For a step, what joins it to the one before: then, full_stop, comma, and, while, after, or nothing."""

    @property
    def phrases(self) -> list["Phrase"]:
        """The parts that are not numbers."""
        return [part for part in self.parts if isinstance(part, Phrase)]

    @property
    def numbers(self) -> list[float]:
        """The parts that are numbers."""
        return [part for part in self.parts if not isinstance(part, Phrase)]

    @property
    def names(self) -> set[str]:
        """The names of its phrases."""
        return {part.name for part in self.phrases}

    def has(self, *names: str) -> bool:
        """Whether it holds a phrase of any of these names."""
        return not self.names.isdisjoint(names)

    def get(self, *names: str) -> "Phrase | None":
        """The one phrase of these names. Saying the same thing twice is fine, and saying two things is refused."""
        found = {part for part in self.phrases if part.name in names}
        if len(found) > 1:
            self.refuse("it gives two values for one thing")
        return next(iter(found), None)

    def amount(self, *names: str) -> float | None:
        """The number in the one phrase of these names, which must be positive."""
        part = self.get(*names)
        if part and not part.numbers[0] > 0:
            self.refuse(f"{part.text!r} must be more than zero")
        return part.numbers[0] if part else None

    def refuse(self, reason: str) -> NoReturn:
        """Turn the command down because of these words."""
        raise CommandRefusedError(self.text, reason)
