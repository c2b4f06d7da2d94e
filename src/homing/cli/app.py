"""Assembles the commands, and turns errors into one line."""

import sys
from contextlib import suppress
from typing import Any

import typer
from typer.core import TyperGroup

from homing.cli import demo, export, ros
from homing.cli.flight import autopilot_study, fly
from homing.cli.output import say
from homing.cli.research import evaluate, features, grounding, train
from homing.cli.site import adapting, feedback, maps, serve, taught, trips
from homing.cli.studies import commands, duet, flight, navigation, paper, requests, routes, service, speed
from homing.errors import HomingError

_INTERRUPTED = 130  # what Typer makes of Ctrl-C


class _Group(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """List each command's whole first sentence, which Typer would cut to fit one line."""
        for command in self.commands.values():
            command.short_help = command.get_short_help_str(limit=sys.maxsize)
        super().format_commands(ctx, formatter)


app = typer.Typer(
    cls=_Group,
    help="Robots that keep improving after deployment.",
    epilog="Start with `homing demo`. In your own building: init, then go, feedback and adapt.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
study = typer.Typer(cls=_Group, help="Run an experiment and write its report.")
for module in (demo, maps, trips, feedback, taught, adapting, serve, ros, fly, train, grounding, evaluate, features):
    app.add_typer(module.commands)
app.add_typer(export.commands, name="export", cls=_Group)
app.add_typer(study, name="study")
for module in (navigation, requests, paper, duet, flight, autopilot_study, commands, routes, service, speed):
    study.add_typer(module.studies)


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)  # type: ignore[union-attr]
    try:
        status = app(sys.argv[1:] or ["--help"], prog_name="homing", standalone_mode=False)
    except typer.TyperException as error:
        status, cause = 1, error.format_message()
    except HomingError as error:
        status, cause = 1, str(error)
    except OSError as error:
        status, cause = 1, str(error)
        with suppress(OSError):
            sys.stdout.close()  # if it was this that failed, it would fail again at exit
    except MemoryError:
        status, cause = 1, "Out of memory."
    else:
        cause = "Interrupted." if status == _INTERRUPTED else ""
    if cause:
        say(f"homing: {' '.join(cause.split())}", file=sys.stderr)
    sys.exit(status)
