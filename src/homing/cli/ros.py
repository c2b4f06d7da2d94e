"""`homing ros`."""

import os
import queue
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Annotated, Any

import typer

from homing.cli.options import DeviceOption, SiteArgument
from homing.errors import HomingError, InputError
from homing.printable import printable

commands = typer.Typer()


@commands.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def ros(
    context: typer.Context,
    folder: SiteArgument,
    wait: Annotated[
        float, typer.Option(min=0, max=86400, help='Seconds at each stop but the last, unless told to "continue".')
    ] = 30.0,
    detours: Annotated[int, typer.Option(min=0, max=100, help="Other ways to try to one stop.")] = 3,
    floor: Annotated[str | None, typer.Option(help="The robot's floor now. Default: the one at height 0.")] = None,
    frame: Annotated[str, typer.Option(help="The frame that the site's map is in.")] = "map",
    rmf: Annotated[bool, typer.Option("--rmf", help="Send tasks to Open-RMF instead of goals to Nav2.")] = False,
    fleet: Annotated[str | None, typer.Option(help="With --rmf, the only fleet to ask.")] = None,
    robot: Annotated[str | None, typer.Option(help="With --fleet, the only robot to ask.")] = None,
    device: DeviceOption = "cpu",
) -> None:
    """Run a ROS 2 node that drives a robot as it is asked on homing/request. It takes --ros-args at the end."""
    if context.args[:1] not in ([], ["--ros-args"]) or str(folder).startswith("-"):
        stray = folder if str(folder).startswith("-") else context.args[0]
        raise InputError(f"Unexpected argument {str(stray)!r}. The site comes first, and --ros-args last.")
    if (fleet and not rmf) or (robot and not fleet):
        raise InputError("--fleet needs --rmf, and --robot needs --fleet.")
    if not wait >= 0:
        raise InputError("--wait must be a number of seconds.")
    _require_ros("rmf_task_msgs" if rmf else "nav2_msgs")
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # the other cores are navigation's
    from homing.robot.driver import DrivingConfig
    from homing.ros.node import NodeConfig, run
    from homing.site.site import Site

    driving = DrivingConfig(stop_wait_s=wait, most_detours=detours)
    config = NodeConfig(driving=driving, frame=frame, floor=floor, rmf=rmf, fleet=fleet, robot=robot)
    with Site.open(folder, device=device) as site:
        if not site.layout.places:
            raise InputError(f"{folder} has no places yet. Make a site from the robot's map with `homing init`.")
        run(site, config, context.args, _printer())


def _require_ros(messages: str) -> None:
    for module in ("rclpy", "std_msgs", "geometry_msgs", "visualization_msgs", messages):
        try:
            import_module(module)
        except ImportError as error:
            release = os.environ.get("ROS_DISTRO", "jazzy")
            remedy = (
                f"Run `source /opt/ros/{release}/setup.bash`, or that of your ROS 2 release. Its Python must be"
                f" Homing's, which is {sys.version_info.major}.{sys.version_info.minor}."
                if module == "rclpy"
                else f"Install ros-{release}-{module.replace('_', '-')}, or source the workspace that has it."
            )
            raise HomingError(f"Cannot import {module}. {remedy}") from error


def _printer() -> Callable[[dict[str, Any]], None]:
    """On a thread of its own, as a full pipe or a lost terminal must not hold up a halt."""
    lines: queue.Queue[str] = queue.Queue(maxsize=1000)

    def print_lines() -> None:
        with suppress(OSError):
            while True:
                os.write(sys.stdout.fileno(), lines.get().encode(errors="backslashreplace"))

    def take(event: dict[str, Any]) -> None:
        with suppress(queue.Full):
            lines.put_nowait(f"{event['state']}: {printable(event['message'])}\n")

    threading.Thread(target=print_lines, daemon=True).start()
    return take
