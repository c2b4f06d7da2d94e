"""All that a site's places are called: by the map, by what they see, and by what users have taught."""

import re
from collections.abc import Iterator
from functools import cached_property

from homing.grounding.labels import Label, LabelIndex, Source
from homing.grounding.layout import Layout
from homing.grounding.lexicon import Lexicon
from homing.grounding.spellings import Spellings
from homing.language.text import spaced, stem, terms
from homing.navigation.memory import Memory

_MOST_WRITTEN_VIEWS = 11
"""A camera gives at least twelve. Its captions are too often wrong to be taken at their word."""
_HASH = re.compile(r"[0-9a-f-]{16,}")


class Gazetteer:
    """Of a memory as it is now."""

    def __init__(self, memory: Memory, lexicon: Lexicon) -> None:
        self.memory, self.revision, self.lexicon, self.layout = memory, memory.revision, lexicon, Layout(memory)
        self.labels = [Label(place, text, source, lexicon.name(text)) for place, text, source in texts_of(memory)]
        places = [seen.place for seen in memory.visited.values()]
        self.captioned_share = sum(len(place.views) > _MOST_WRITTEN_VIEWS for place in places) / max(len(places), 1)
        self.is_photographed = self.captioned_share > 0.5
        self.named = {place.id for place in places if place.name and not self.is_photographed}
        """Empty on a photographed map, where most requests describe their place however many have names."""
        self.named_share = len(self.named) / max(len(places), 1)
        self.spellings = Spellings(label.text for label in self.labels if label.source != "thing")

    @cached_property
    def names(self) -> LabelIndex:
        return LabelIndex((label for label in self.labels if label.source != "thing"), self.lexicon)

    @cached_property
    def things(self) -> LabelIndex:
        return LabelIndex((label for label in self.labels if label.source == "thing"), self.lexicon)

    @cached_property
    def seen_stems(self) -> set[str]:
        """The words of everything that any place sees."""
        texts = {view.text for seen in self.memory.visited.values() for view in seen.place.views}
        return {stem(term) for word in set(" ".join(texts).split()) for term in terms(word)}


def texts_of(memory: Memory) -> Iterator[tuple[str, str, Source]]:
    for place_id in memory.positions:
        place = seen.place if (seen := memory.visited.get(place_id)) else None
        names = dict.fromkeys(filter(None, [place.name, *place.aliases])) if place else {}
        yield from ((place_id, name, "name") for name in names)
        is_made_up = _HASH.fullmatch(place_id) or (place and place.has_generated_id)
        if not is_made_up and terms(spaced(place_id)) not in (terms(spaced(name)) for name in names):
            yield place_id, place_id, "id"
        if place and len(place.views) <= _MOST_WRITTEN_VIEWS:
            yield from ((place_id, text, "thing") for text in dict.fromkeys(view.text for view in place.views) if text)
