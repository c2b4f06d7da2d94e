"""A site's navigator: its current model and its standing feedback, kept in step with the database."""

from functools import lru_cache

import numpy as np

from homing.hardware import pick_device
from homing.language.encoder import EncodedText, load_encoder
from homing.language.wording import personalise
from homing.learning.backbones import load_model, navigator_of
from homing.learning.resolving.guidance import Guided
from homing.learning.resolving.resolver import Resolver
from homing.navigation.memory import Memory
from homing.navigation.planner.model import Model
from homing.navigation.planner.planner import Planner
from homing.navigation.trips import Policy, Request
from homing.site.mapping import SiteMap
from homing.site.storage.store import Store
from homing.site.versions import Versions
from homing.world.building import Building

_STORED_FLOAT = np.dtype("<f2")


class SiteNavigator:
    def __init__(self, store: Store, versions: Versions, site_map: SiteMap, device: str) -> None:
        self._store, self._versions, self._map = store, versions, site_map
        self.version = store.models.in_use()
        self._device = pick_device(device)
        self._navigator = navigator_of(load_model(versions.folder(self.version)), self._device)
        self._place_ids: set[str] = set()
        self._building: Building | None = None
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._resolver = Resolver(lambda place: self._map.building.places[place].position)
        self._last_change_id = 0
        self._missing_places: set[str] = set()  # feedback on these counts again if they come back

    def _catch_up(self) -> None:
        if (version := self._store.models.in_use()) != self.version:
            model = load_model(self._versions.folder(version))
            if isinstance(self._navigator, Planner) and isinstance(model, Model):
                self._navigator.use(model)
            else:
                self._navigator = navigator_of(model, self._device)  # a warm start: it encodes the memory afresh
            self.version = version
        if (building := self._map.building) is not self._building:
            if self._place_ids - building.places.keys() or self._missing_places & building.places.keys():
                self._start_afresh()
            self._building, self._place_ids = building, set(building.places)
        for change in self._store.feedback.changes_after(self._last_change_id):
            self._resolver.forget(change.trip)
            if feedback := change.feedback:
                if (place := feedback.goal or feedback.stop) in self._place_ids:
                    self._resolver.learn(feedback, np.frombuffer(change.embedding, _STORED_FLOAT))
                else:
                    self._missing_places.add(place)
            self._last_change_id = change.id

    def begin(self, request: Request, memory: Memory) -> Policy:
        self._catch_up()
        return Guided(self._navigator, self._resolver, _encode).begin(request, memory)

    def embedding_of(self, request: Request) -> bytes:
        return _encode(personalise(request.text, request.user)).embedding.numpy().astype(_STORED_FLOAT).tobytes()


@lru_cache(maxsize=1024)
def _encode(text: str) -> EncodedText:
    return load_encoder().encode([text])[0]
