"""Draws a flight."""

import textwrap
from typing import Any

from matplotlib.figure import Figure

from homing.flight.record import Flight

WANTED_STYLE: dict[str, Any] = {"color": "0.25", "linestyle": (0, (4, 3)), "linewidth": 1.0, "zorder": 3}


def draw_flight(flight: Flight, title: str) -> Figure:
    figure = Figure(figsize=(10, 5), layout="constrained")
    figure.suptitle(textwrap.shorten(title, 120, placeholder="..."), parse_math=False)
    series = {"height": ("m", flight.positions_m[:, 2]), "error": ("cm", 100 * flight.errors_m)}
    if len(flight.thrusts_n):  # There are none where an autopilot chose the thrust.
        series["thrust"] = "N", flight.thrusts_n
    axes = figure.subplot_mosaic([["map", name] for name in series])
    plan, times_s = axes["map"], flight.times_s
    plan.plot(*flight.reference_m.T[:2], label="planned", **WANTED_STYLE)
    plan.plot(*flight.positions_m.T[:2], linewidth=2.5, alpha=0.8, label="flown")
    plan.plot(*flight.positions_m[0, :2], "o", color="C2", markersize=9, label="start")
    plan.plot(*flight.positions_m[-1, :2], "X", color="C3", zorder=4, label="crash" if flight.crash else "end")
    plan.update_datalim([flight.positions_m[0, :2] - 0.5, flight.positions_m[0, :2] + 0.5])
    plan.set(xlabel="east (m)", ylabel="north (m)")
    plan.set_aspect("equal", adjustable="datalim")
    plan.legend(frameon=False, ncols=4, loc="lower center", bbox_to_anchor=(0.5, 1))
    axes["height"].plot(times_s, flight.reference_m[:, 2], **WANTED_STYLE)
    for name, (unit, values) in series.items():
        axes[name].plot(times_s, values, linewidth=2.5 if name == "height" else 1, alpha=0.8)
        axes[name].set(ylabel=f"{name} ({unit})", ylim=(0, 1.1 * values.max() + 0.01))
    axes[name].set_xlabel("time (s)")
    for panel in axes.values():
        panel.grid(alpha=0.25)
    return figure
