"""The `homing study` command for requests in people's own words."""

from pathlib import Path
from typing import Annotated

import typer

from homing.cli.options import DATA_HELP, PUBLIC_REQUESTS_HELP, OutOption, find_episodes
from homing.cli.output import run_study

studies = typer.Typer()


@studies.command()
def requests(
    out: OutOption,
    own: Annotated[
        Path | None, typer.Option("--requests", help="A folder of NAME.jsonl and NAME.json, in place of the blind set.")
    ] = None,
    public: Annotated[Path | None, typer.Option(help=PUBLIC_REQUESTS_HELP)] = None,
    data: Annotated[Path | None, typer.Option(help=f"{DATA_HELP} Adds R2R's and REVERIE's val_unseen.")] = None,
    multilingual: Annotated[bool, typer.Option("--multilingual", help="Ask multilingual sites.")] = False,
) -> None:
    """How often everyday requests are answered rightly, and how often surely and wrongly."""
    from homing.learning.corpus import Corpus
    from homing.studies.requests.study import study_requests

    files = {name: Path(f"{name}_val_unseen.json") for name in ("R2R", "REVERIE")}
    corpora = {name: Corpus.read(data, find_episodes(data, file)) for name, file in files.items()} if data else {}
    run_study("requests", out, study_requests, own=own, public=public, corpora=corpora, multilingual=multilingual)
