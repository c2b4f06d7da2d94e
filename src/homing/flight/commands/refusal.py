"""The one way in which a command is turned down."""

from homing.errors import InputError

_LONGEST_QUOTE = 60


class CommandRefusedError(InputError):
    """The command was not flown: `words` are the part at fault, and `reason` says what is wrong with them."""

    def __init__(self, words: str, reason: str) -> None:
        super().__init__(words, reason)
        self.words = words
        self.reason = reason

    def __str__(self) -> str:
        quote = " ".join(self.words.split())
        if len(quote) > _LONGEST_QUOTE:
            quote = f"{quote[:_LONGEST_QUOTE]}..."
        return f"Refused {quote!r}: {self.reason}."
