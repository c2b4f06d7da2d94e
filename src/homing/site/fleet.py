"""Adapting many sites at once, each alone or learning from the others too."""

from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from homing.errors import HomingError, InputError
from homing.fanout import Pool
from homing.grounding.feedback import Feedback
from homing.learning.adapting.candidates import learnable
from homing.learning.adapting.default import poolable, train_pooled
from homing.learning.backbones import load_model
from homing.navigation.memory import Memory
from homing.navigation.planner.model import Model
from homing.progress import Progress, silent
from homing.site.mapping import SiteMap
from homing.site.opening import open_store
from homing.site.storage.models import FIRST_MODEL
from homing.site.storage.store import Store
from homing.site.versions import Adaptation, Pooled, Versions

Result = TypeVar("Result")


class _Offer(NamedTuple):
    """What one site brings to a pool."""

    first: Model
    memory: Memory
    feedback: list[Feedback]


def adapt_fleet(
    folders: Sequence[Path],
    pool: Pool,
    preset: str = "default",
    device: str = "cpu",
    progress: Progress = silent,
    *,
    pooled: bool = False,
) -> dict[Path, Adaptation | Exception]:
    """Each site's outcome, or why it has none. One that fails does not stop the others.

    With `pooled`, one model first learns from all the sites' feedback that has no user name, and each site goes on from
    that. Only this process opens the sites. A worker is sent a model, memories and feedback, and sends back a model.
    """
    distinct = list({folder.resolve(): folder for folder in folders}.values())
    if pooled and (preset != "default" or len(distinct) < 2):
        raise InputError("Pooling needs two or more sites, and the default preset.")
    starts = _pool_feedback(distinct, pool, device, progress) if pooled else {}

    def adapt(folder: Path, store: Store) -> Adaptation:
        start = starts.get(folder)
        if isinstance(start, Exception):
            raise start
        return Versions(folder, store).adapt(lambda: SiteMap(store).memory, device, silent, preset, pool.call, start)

    return dict(zip(distinct, pool.map(partial(_at_site, adapt), distinct, "Sites", progress), strict=True))


def _pool_feedback(
    folders: Sequence[Path], pool: Pool, device: str, progress: Progress
) -> dict[Path, Pooled | Exception]:
    """Each site's view of one model trained on all of them, or why it cannot take part."""
    results = {folder: _at_site(_offer, folder) for folder in folders}
    offers = {folder: each for folder, each in results.items() if isinstance(each, _Offer)}
    if len({offer.first.fingerprint() for offer in offers.values()}) > 1:
        raise InputError("These sites were made with different models, so they cannot be pooled.")
    shared = [(offer.memory, offer.feedback) for offer in offers.values() if offer.feedback]
    starts: dict[Path, Pooled | Exception] = {key: each for key, each in results.items() if isinstance(each, Exception)}
    if not offers:
        return starts
    model = next(iter(offers.values())).first
    if shared:
        progress("Pooling", 0, 1)
        model = pool.call(train_pooled, model, shared, device)
        progress("Pooling", 1, 1)
    for folder, offer in offers.items():
        others = [feedback for _, feedback in shared if feedback is not offer.feedback]
        signatures = frozenset(item.signature for item in offer.feedback)
        starts[folder] = Pooled(model, signatures, len(others), sum(map(len, others)))
    return starts


def _offer(folder: Path, store: Store) -> _Offer:
    first, memory = load_model(Versions(folder, store).folder(FIRST_MODEL)), SiteMap(store).memory
    if not isinstance(first, Model):
        raise InputError("Only sites that use the planner can be pooled.")
    return _Offer(first, memory, poolable(learnable(store.feedback.standing(), memory, "default")))


def _at_site(work: Callable[[Path, Store], Result], folder: Path) -> Result | Exception:
    try:
        with closing(open_store(folder)) as store:
            return work(folder, store)
    except (HomingError, OSError) as error:
        return error
