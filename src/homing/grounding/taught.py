"""Names that a site has been taught."""

from collections.abc import Iterable
from dataclasses import dataclass

from homing.language.text import name_key, user_key


@dataclass(frozen=True, kw_only=True)
class TaughtName:
    """Words that now lead to a place."""

    id: int
    words: str
    place: str
    user: str | None = None
    """For whom it counts. None is everyone, unless it is disputed: then a visitor gave it, and it counts for nobody."""
    is_disputed: bool = False
    """It goes against a place's own name or a confirmed entry, and waits for the operator."""
    is_confirmed: bool = False
    """The operator stands behind it, so that no user's correction moves it."""
    is_personal: bool = False
    """The words are their user's own, such as "my desk"."""
    is_unsettled: bool = False
    """Its corrections keep changing place, as for a word that means a kind of room. It is not followed surely."""
    since: str = ""
    """When the words came to lead there, in UTC."""
    by: str | None = None
    """On whose word. None is the operator, or a visitor who gave no name."""
    by_operator: bool = False
    trip: int | None = None
    """The trip whose feedback taught it, if one did and it is still stored."""

    @property
    def state(self) -> str:
        """In a word: disputed, confirmed or learned."""
        return "disputed" if self.is_disputed else "confirmed" if self.is_confirmed else "learned"

    @property
    def teacher(self) -> str:
        """On whose word, as a person would say it."""
        return self.by or ("the operator" if self.by_operator else "a visitor")


def names_for(entries: Iterable[TaughtName], user: str | None) -> dict[str, TaughtName]:
    """The entry that counts for this user under each `name_key`: their own, or else everyone's."""
    asker = user and user_key(user)
    found: dict[str, TaughtName] = {}
    for entry in entries:
        if entry.user is None and not entry.is_disputed:
            found.setdefault(name_key(entry.words), entry)
        elif entry.user is not None and user_key(entry.user) == asker:
            found[name_key(entry.words)] = entry
    return found
