"""Commands that change which model a site uses."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from homing.cli.options import DeviceOption, JobsOption, JsonOption, RayAddressOption, SiteArgument
from homing.cli.output import print_json, print_result, show_progress
from homing.errors import HomingError
from homing.learning.adapting.presets import Preset
from homing.site.site import Site
from homing.site.versions import Adaptation

commands = typer.Typer()


@commands.command()
def adapt(
    folders: Annotated[list[Path], typer.Argument(metavar="SITE", help="The folder of each site.")],
    preset: Annotated[Preset, typer.Option(help="The paper's presets run DAgger on routes of 5-7 places.")] = "default",
    pooled: Annotated[
        bool, typer.Option("--pool", help="Let the sites learn from each other's feedback that has no user name.")
    ] = False,
    jobs: JobsOption = None,
    ray_address: RayAddressOption = None,
    device: DeviceOption = "cpu",
    as_json: JsonOption = False,
) -> None:
    """Train on all feedback, and use the new model if it passes its checks."""
    if len(folders) == 1 and not (ray_address or pooled):
        with Site.open(folders[0], device=device) as site, show_progress() as progress:
            result = site.adapt(progress, preset=preset)
        print_result(asdict(result), _in_words(result), as_json=as_json)
        return
    from homing.fanout import fan_out
    from homing.site.fleet import adapt_fleet

    with fan_out(jobs, ray_address, device) as pool, show_progress() as progress:
        results = adapt_fleet(folders, pool, preset, device, progress, pooled=pooled)
    adapted = {str(folder): each for folder, each in results.items() if isinstance(each, Adaptation)}
    failed = {str(folder): str(each) for folder, each in results.items() if str(folder) not in adapted}
    if as_json:
        sites = {name: asdict(each) for name, each in adapted.items()}
        print_json(sites.get(str(folders[0]), {}) if len(folders) == 1 else {"sites": sites, "failed": failed})
    else:
        for name, each in adapted.items():
            print(f"{name}: {_in_words(each)}")
    if failed:
        causes = " ".join(f"{name}: {cause}" for name, cause in failed.items())
        raise HomingError(f"{len(failed)} of {len(results)} sites could not be adapted. {causes}")


@commands.command()
def rollback(
    folder: SiteArgument,
    to: Annotated[int | None, typer.Option(help="A version that `status` lists. Default: the one before.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Go back to an earlier model. Feedback is kept."""
    with Site.open(folder) as site:
        version = site.rollback(to)
    print_result({"model": version}, f"Model {version} is now in use.", as_json=as_json)


def _in_words(result: Adaptation) -> str:
    when = "still" if result.model == result.previous_model else "now"
    return f"{result.summary}\nModel {result.model} is {when} in use."
