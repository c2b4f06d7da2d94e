"""Adapting many sites at once."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from homing.errors import HomingError
from homing.fanout import Pool
from homing.progress import Progress, silent
from homing.site.mapping import SiteMap
from homing.site.opening import open_store
from homing.site.versions import Adaptation, Versions


def adapt_fleet(
    folders: Sequence[Path], pool: Pool, preset: str = "default", device: str = "cpu", progress: Progress = silent
) -> dict[Path, Adaptation | Exception]:
    """Each site's outcome, or why it has none. One that fails does not stop the others.

    Only this process opens the sites. A worker is sent a model, a memory and feedback, and sends back a model.
    """

    def adapt(folder: Path) -> Adaptation | Exception:
        try:
            with closing(open_store(folder)) as store:
                return Versions(folder, store).adapt(lambda: SiteMap(store).memory, device, silent, preset, pool.call)
        except (HomingError, OSError) as error:
            return error

    distinct = list({folder.resolve(): folder for folder in folders}.values())
    return dict(zip(distinct, pool.map(adapt, distinct, "Sites", progress), strict=True))
