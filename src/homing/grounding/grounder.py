"""A request's way from text to stops, with all that a site knows: its map, what it was taught, and its feedback."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from homing.errors import InputError
from homing.grounding.answer import Answer
from homing.grounding.candidates import Query
from homing.grounding.errand import Errand
from homing.grounding.explaining import no_trip
from homing.grounding.feedback import Feedback
from homing.grounding.gazetteer import Gazetteer
from homing.grounding.guidance import Revise, second_guessed
from homing.grounding.legs import Leg
from homing.grounding.linking import Linker, TaughtLabels
from homing.grounding.model import GroundingModel
from homing.grounding.reading import MOST_STOPS, Phrase, Reading
from homing.grounding.recall.recall import Recall
from homing.grounding.rulings import Rulings, is_for_all
from homing.grounding.taught import TaughtName
from homing.language.encoder import EncodedText, load_encoder
from homing.language.text import user_key
from homing.navigation.memory import Memory
from homing.navigation.planner.belief import Belief
from homing.navigation.planner.planner import Planner
from homing.navigation.trips import Navigator, Policy, Request
from homing.world.geometry import Position

_NO_PHRASE = Phrase(text="", head="")
_USERS_KEPT, _MEMORIES_KEPT = 32, 6


class Grounder:
    """A `Navigator` that reads names itself, and leaves descriptions and routes to the one that it is given."""

    def __init__(
        self,
        navigator: Navigator,
        recall: Recall,
        position_of: Callable[[str], Position | None],
        model: GroundingModel,
    ) -> None:
        """`position_of` is asked about places that users have pointed at, and that the robot has yet to find."""
        self.navigator, self.recall, self._position_of = navigator, recall, position_of
        self._model, self._rulings = model, Rulings()
        self._gazetteers: dict[Memory, Gazetteer] = {}
        self._last_read: tuple[str, Reading] | None = None
        self.teach([])

    def teach(self, entries: Sequence[TaughtName]) -> None:
        """Replace the taught names."""
        self._teachers = {user_key(entry.user) for entry in entries if entry.user}
        self._taught = lru_cache(_USERS_KEPT)(lambda user: TaughtLabels(entries, user, self._model.lexicon))

    def learn(self, feedback: Feedback, embedding: NDArray[np.floating]) -> None:
        """Take in feedback, with the embedding of its request."""
        self._rulings.learn(feedback)
        if is_for_all(feedback) and feedback.asked and feedback.stop_index == 0:
            self.recall.learn(feedback, embedding)

    def forget(self, trip: int, stop_index: int) -> None:
        self._rulings.forget(trip, stop_index)
        if stop_index == 0:
            self.recall.forget(trip)

    def embedding_of(self, text: str) -> NDArray[np.float32]:
        """What recall compares requests by."""
        if self._last_read and self._last_read[0] == text and not self._model.is_multilingual:
            return self._last_read[1].embedding
        return _encoded(text).embedding.numpy()

    def begin(self, request: Request, memory: Memory) -> Errand:
        taught = self._taught(request.user if request.user and user_key(request.user) in self._teachers else None)
        gazetteer = partial(self._gazetteer, memory)
        reading = self._model.reader.read(request.text, [gazetteer().spellings, taught.spellings])
        self._last_read = request.text, reading

        def look_up() -> tuple[Gazetteer, Linker]:
            return gazetteer(), Linker(self._model.linker, gazetteer(), taught, request.user)

        def leg_from(number: int, start: str) -> Leg:
            phrase = phrases[number]
            query = Query(phrase=phrase, start=start, language=reading.language, route_share=reading.route_share)
            asked = request if len(phrases) == 1 else Request(f"go to {phrase.text}", start, user=request.user)
            ruling = self._rulings.on(request, number, phrase.text)
            guide = partial(self._guide, asked, memory, reading.route_share > 0.5)
            english_chance = reading.english_chance if self._model.is_multilingual else 1.0
            return Leg(query, ruling, look_up, guide, self._position_of, english_chance)

        refusal = self._refusal(request, reading)
        phrases, chance = ([_NO_PHRASE], 0.0) if refusal else _stops_to_find(request, reading, *look_up())
        if refusal and self._rulings.on(request, 0, "").goal:
            refusal = None
        chance *= reading.trip_chance * self._readable(reading)
        return Errand(request.start, len(phrases), leg_from, chance, self._model.calibration, gazetteer, refusal)

    def _readable(self, reading: Reading) -> float:
        return 1.0 if self._model.is_multilingual else reading.english_chance

    def _refusal(self, request: Request, reading: Reading) -> Answer | None:
        if self._readable(reading) < 0.5:
            return no_trip(request.start, "none", "This site reads only English: it was made without `multilingual`.")
        if reading.trip_chance >= max(reading.intents["stop"], reading.intents["none"]):
            return None
        return no_trip(request.start, "stop" if reading.intents["stop"] > reading.intents["none"] else "none")

    def _gazetteer(self, memory: Memory) -> Gazetteer:
        known = self._gazetteers.pop(memory, None)
        if known is None or known.revision != memory.revision:
            known = Gazetteer(memory, self._model.lexicon)
        self._gazetteers[memory] = known
        if len(self._gazetteers) > _MEMORIES_KEPT:
            del self._gazetteers[next(iter(self._gazetteers))]
        return known

    def _guide(self, request: Request, memory: Memory, is_route: bool, revise: Revise) -> Policy:
        text = _encoded(request.text)

        def revised(belief: Belief) -> Belief:
            return revise(self.recall.revise(belief, request, text.embedding.numpy(), memory, is_route=is_route))

        if isinstance(self.navigator, Planner):
            return self.navigator.guide(request, text, memory, revised)
        return second_guessed(self.navigator.begin(request, memory), revised, request.start, memory)


def _stops_to_find(
    request: Request, reading: Reading, gazetteer: Gazetteer, linker: Linker
) -> tuple[Sequence[Phrase], float]:
    """The phrases, and the chance that they are the right ones.

    A route has one stop, whatever it passes. So has a request on a photographed map that names no place, which the
    navigator reads whole: nothing then hangs on where a stop's words begin and end.
    """
    stops = reading.stops
    if len(stops) > MOST_STOPS:
        raise InputError(f"A trip may have {MOST_STOPS} stops, and this request has {len(stops)}.")
    if gazetteer.is_photographed:
        links = (linker.link(Query(phrase=each, start=request.start, language=reading.language)) for each in stops)
        if len(stops) < 2 or not any(link.best[1] > 0.5 for link in links):
            return stops if len(stops) == 1 else [_NO_PHRASE], 1.0
    if reading.route_share > 0.5:
        return stops[-1:] or [_NO_PHRASE], reading.stops_chance if stops else reading.route_share
    whole = Phrase(text=request.text, head=request.text)
    return stops or [whole], reading.stops_chance * (1 - reading.route_share * (len(stops) > 1))


@lru_cache(maxsize=1024)
def _encoded(text: str) -> EncodedText:
    return load_encoder().encode([text])[0]
