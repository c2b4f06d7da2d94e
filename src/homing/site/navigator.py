"""A site's grounder: its current model, its taught names and its standing feedback, kept in step with the database."""

import numpy as np

from homing.grounding.errand import Errand
from homing.grounding.grounder import Grounder
from homing.grounding.model import load_grounding
from homing.grounding.recall.recall import Recall
from homing.hardware import pick_device
from homing.learning.backbones import load_model, navigator_of
from homing.navigation.memory import Memory
from homing.navigation.planner.model import Model
from homing.navigation.planner.planner import Planner
from homing.navigation.trips import Request
from homing.site.mapping import SiteMap
from homing.site.storage.store import Store
from homing.site.versions import Versions
from homing.world.geometry import Position

_STORED_FLOAT = np.dtype("<f2")


class SiteNavigator:
    def __init__(self, store: Store, versions: Versions, site_map: SiteMap, device: str) -> None:
        self._store, self._versions, self._map = store, versions, site_map
        self.version = store.models.in_use()
        self._device, model = pick_device(device), load_model(versions.folder(self.version))
        navigator, grounding = navigator_of(model, self._device), load_grounding(multilingual=store.is_multilingual())
        self._grounder = Grounder(navigator, Recall(model), self._position_of, grounding)
        self._last_change_id = 0
        self._taught_for: object = None

    def begin(self, request: Request, memory: Memory) -> Errand:
        self._catch_up()
        return self._grounder.begin(request, memory)

    def embedding_of(self, request: Request) -> bytes:
        return self._grounder.embedding_of(request.text).astype(_STORED_FLOAT).tobytes()

    def _position_of(self, place: str) -> Position | None:
        found = self._map.building.places.get(place)
        return found.position if found else None

    def _catch_up(self) -> None:
        grounder = self._grounder
        if (version := self._store.models.in_use()) != self.version:
            model = load_model(self._versions.folder(version))
            if isinstance(grounder.navigator, Planner) and isinstance(model, Model):
                grounder.navigator.use(model)
            else:
                grounder.navigator = navigator_of(model, self._device)  # a warm start: it encodes the memory afresh
            grounder.recall.use(model)
            self.version = version
        building = self._map.building
        if (state := (self._store.taught.revision(), building)) != self._taught_for:
            grounder.teach([entry for entry in self._store.taught.counting() if entry.place in building.places])
            self._taught_for = state
        for change in self._store.feedback.changes_after(self._last_change_id):
            grounder.forget(change.trip, change.stop_index)
            if change.feedback:
                grounder.learn(change.feedback, np.frombuffer(change.embedding, _STORED_FLOAT))
            self._last_change_id = change.id
