"""A site's model versions: adding one safely, and going back."""

import operator
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any, NamedTuple

from homing.errors import ModelError, SiteError
from homing.files import sync_folder
from homing.learning.adapting.presets import check_preset
from homing.navigation.memory import Memory
from homing.progress import Progress
from homing.site.storage.models import FIRST_MODEL, Lineage, folder_of
from homing.site.storage.store import Store

if TYPE_CHECKING:
    from homing.navigation.planner.model import Model


@dataclass(frozen=True)
class Adaptation:
    promoted: bool
    """A newly trained model is now in use."""
    model: int
    previous_model: int
    summary: str
    feedback: int
    waiting: int
    seconds: float
    checks: dict[str, Any] = field(default_factory=dict)
    """For `feedback` and `replay`: how many held-out requests there were, and the percent right before and after.

    Each of the site's own requests is asked in two ways, which `feedback` averages, and which `as_things_are` and
    `never_corrected` give apart. `pooled` counts the other sites that shared feedback, and their feedback.

    The paper's presets give `corrections`, how many were kept and dropped, and `stages`, how many each update had.
    """


class Pooled(NamedTuple):
    """A model trained on several sites' feedback, as one of them sees it."""

    model: "Model"
    own_signatures: frozenset[str]
    other_sites: int
    other_feedback: int


class Versions:
    def __init__(self, site_folder: Path, store: Store) -> None:
        self._site_folder, self._store = site_folder, store

    def folder(self, version: int) -> Path:
        """Where a version's files are. Its config is checked against the database."""
        self._store.models.check_seal(version)
        return folder_of(self._site_folder, version)

    def adapt(
        self,
        recall_memory: Callable[[], Memory],
        device: str,
        progress: Progress,
        preset: str,
        call: Callable[..., Any] = operator.call,
        pooled: "Pooled | None" = None,
    ) -> Adaptation:
        """Every version is trained from the first, on the feedback that stands now, so nothing withdrawn lingers.

        `call` runs the training, which may be on another machine.
        """
        check_preset(preset)
        from homing.learning.adapting.candidates import learnable, make_candidate
        from homing.learning.adapting.checks import Candidate
        from homing.learning.backbones import load_model

        started_s = perf_counter()
        with self.exclusive():
            standing = self._store.feedback.standing()
            models, previous = self._store.models.lineages(), self._store.models.in_use()
            rival = _newest_without_withdrawn(models, previous, self._store.feedback.signatures())
            memory, in_use = recall_memory(), load_model(self.folder(rival))
            signatures = {feedback.signature for feedback in learnable(standing, memory, preset)}
            is_same = (signatures, preset) == (models[rival].learned, in_use.training.get("preset"))
            if pooled and not pooled.own_signatures <= signatures:
                raise SiteError("Feedback was changed while the sites were being pooled. Run the command again.")
            if rival != FIRST_MODEL and is_same and not pooled:
                outcome = Candidate(None, {}, "No feedback is new since this model was trained.")
            else:
                first = in_use if rival == FIRST_MODEL else load_model(self.folder(FIRST_MODEL))
                start = pooled and pooled.model
                outcome = call(make_candidate, first, in_use, memory, standing, preset, device, progress, start)
            candidate, checks, summary = outcome
            if pooled and checks:
                checks["pooled"] = {"sites": pooled.other_sites, "feedback": pooled.other_feedback}
                summary = f"Other sites shared {pooled.other_feedback} pieces of feedback. {summary}"
            version = self._store.models.newest() + 1 if candidate else rival
            if rival != previous:
                summary += f" Model {previous} had learned from feedback since withdrawn, so it is no longer used."
            if candidate:
                # Files first: until the transaction ends, they are only leftovers for the next run to replace.
                shutil.rmtree(self.folder(version), ignore_errors=True)
                candidate.save(self.folder(version))
                sync_folder(self.folder(version).parent)
            with self._store.transaction():
                self._store.models.use(rival)
                if candidate:
                    self._store.models.add(version, signatures, summary)
                    self._store.models.use(version)
        waiting = sum(feedback.waiting for feedback in standing)
        seconds = perf_counter() - started_s
        return Adaptation(candidate is not None, version, previous, summary, len(standing), waiting, seconds, checks)

    def rollback(self, version: int | None) -> int:
        from homing.learning.backbones import load_model

        with self.exclusive():
            models, current = self._store.models.lineages(), self._store.models.in_use()
            version = models[current].replaced if version is None else version
            if version is None:
                raise SiteError(f"Model {current} is the site's first: there is nothing to roll back to.")
            if version not in models:
                if version in self._store.models.retired():
                    raise SiteError(f"Model {version} was retired, as it had learned from trips that were erased.")
                raise SiteError(f"The site has no model {version}. Its versions are 1 to {max(models)}.")
            load_model(self.folder(version))  # never switch to one that will not load
            self._store.models.use(version)
        return version

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Only one process at a time may add, choose or retire models."""
        from filelock import FileLock, Timeout

        try:
            with FileLock(self._site_folder / "models" / "lock", blocking=False):
                try:
                    yield
                finally:  # a model that was not recorded, as when the disk filled up
                    shutil.rmtree(self.folder(self._store.models.newest() + 1), ignore_errors=True)
        except Timeout as error:
            raise SiteError(f"{self._site_folder} is already being adapted. Try again when that ends.") from error


def install_first_model(site_folder: Path, source: Path | None) -> None:
    from homing.learning.backbones import load_model, navigator_of, reads_words

    model = load_model(source)
    if not reads_words(model):
        raise ModelError(f"{source} reads image features. A site needs a model that reads words.")
    navigator_of(model)  # which checks it against the sentence encoder
    model.save(folder_of(site_folder, FIRST_MODEL))


def _newest_without_withdrawn(models: dict[int, Lineage], version: int, standing: set[str]) -> int:
    while not models[version].learned <= standing:
        version = models[version].replaced or FIRST_MODEL
    return version
