"""One floor of a building, drawn on Matplotlib axes."""

import io
from collections.abc import Sequence
from itertools import pairwise

from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.transforms import Affine2D
from PIL import Image

from homing.navigation.memory import Memory
from homing.printable import printable
from homing.site.roads import kind_of
from homing.world.building import Building, FloorPicture

BLUE, GREEN, RED, AMBER = "#1f5fbf", "#1b8a5a", "#cf3b3b", "#c77d0a"
_INK, _GREY = "#3c4350", "#7b8494"
_MOST_LABELS, _LONGEST_ID, _LONGEST_NAME = 60, 12, 40
_MOST_PIXELS_ACROSS = 2000


class FloorPlan:
    """One floor's picture, places and links. What the robot has not visited is hollow and faint."""

    def __init__(self, axes: Axes, building: Building, floor: int | str, memory: Memory) -> None:
        self._axes, self._building = axes, building
        self._anywhere = {place.id: place.position[:2] for place in building.places.values()}
        self._here = {place: point for place, point in self._anywhere.items() if building.floors[place] == floor}
        self._picture = next((each for each in building.pictures if each.floor == floor), None)
        if self._picture:
            self._show(self._picture)
        self._draw_links(memory)
        self._draw_places(memory)
        names = {place: name for place in self._here if (name := building.places[place].name)}
        self._labelled = set(names) if len(names) <= _MOST_LABELS else set()
        for place in filter(self._labelled.__contains__, names):
            self._label(place, _cut(names[place], _LONGEST_NAME), _INK, -15, layer=2.5)
        axes.set(aspect="equal", xlabel="x (m)", ylabel="y (m)")
        axes.set_title(printable(f"Floor {floor}"), parse_math=False)
        axes.margins(0.03 if self._picture else 0.12)
        axes.spines[["top", "right"]].set_visible(False)
        if axes.get_legend_handles_labels()[0]:
            axes.legend(frameon=False, fontsize=9, ncols=2, loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0)

    def label_unnamed(self) -> None:
        """By their ids, which is how a start or a goal there must be given."""
        for place in map(self._building.places.__getitem__, self._here) if len(self._here) <= _MOST_LABELS else ():
            if not (place.name or (self._picture and place.has_generated_id)):
                self._label(place.id, place.id[:_LONGEST_ID], _GREY, 6, layer=2.5)

    def route(self, route: Sequence[str], colour: str) -> None:
        """A step to or from another floor is dotted, and says where it leads."""
        for source, target in pairwise(route):
            if ends_here := (source in self._here) + (target in self._here):
                style = {"arrowstyle": "-|>", "color": colour, "lw": 2, "ls": "-" if ends_here == 2 else ":"}
                self._axes.annotate("", self._anywhere[target], self._anywhere[source], arrowprops=style, zorder=3)
            if ends_here == 1 and source in self._here and (link := self._building.links[source].get(target)):
                way = {"level": "on"}.get(kind := kind_of(self._building, link), kind)
                self._label(source, f"{way} to floor {self._building.floors[target]}", colour, -27)

    def mark(self, place: str, text: str, colour: str, marker: str) -> None:
        """A marked place shows its name even on a floor that is too crowded for names."""
        if place in self._here:
            size = 260 if marker == "*" else 80
            self._axes.scatter(*self._here[place], s=size, c=colour, marker=marker, edgecolors="white", zorder=4)
            self._label(place, text, colour, 10)
            if (name := self._building.places[place].name) and place not in self._labelled:
                self._labelled.add(place)
                self._label(place, _cut(name, _LONGEST_NAME), _INK, -15)

    def _show(self, picture: FloorPicture) -> None:
        image = Image.open(io.BytesIO(picture.png), formats=["PNG"])
        width_m, height_m = (pixels * picture.metres_per_pixel for pixels in image.size)
        shown = image.convert("RGBA")
        shown.thumbnail((_MOST_PIXELS_ACROSS, _MOST_PIXELS_ACROSS))
        placement = Affine2D().rotate(picture.yaw).translate(*picture.origin)
        limits = self._axes.dataLim.frozen()
        drawn = self._axes.imshow(shown, extent=(0, width_m, 0, height_m), alpha=0.6, zorder=0)
        drawn.set_transform(placement + self._axes.transData)
        drawn.sticky_edges.x.clear()
        drawn.sticky_edges.y.clear()
        self._axes.dataLim.set(limits)  # imshow counted the picture where it lay before it was placed
        self._axes.update_datalim(placement.transform([(0, 0), (width_m, 0), (0, height_m), (width_m, height_m)]))

    def _draw_links(self, memory: Memory) -> None:
        links = [link for place in self._here for link in self._building.links[place].values()]
        known, faint = ("#8fb0dd", "#d5e0f0") if self._picture else ("#c4c9d1", "#eceef1")
        shades = [known if link.source in memory.visited else faint for link in links if not link.closed]
        segments = {link: (self._here[link.source], self._anywhere[link.target]) for link in links}
        open_ones = [segments[link] for link in links if not link.closed]
        self._axes.add_collection(LineCollection(open_ones, colors=shades, linewidths=1.2, zorder=1))
        if closed := {tuple(sorted(segments[link])) for link in links if link.closed}:
            style = {"colors": RED, "linewidths": 1.4, "linestyles": "--", "zorder": 1.5, "label": "closed"}
            self._axes.add_collection(LineCollection(sorted(closed), **style))  # type: ignore[arg-type]

    def _draw_places(self, memory: Memory) -> None:
        fills = [_GREY if place in memory.visited else "white" for place in self._here]
        sizes = [6 if self._picture and self._building.places[place].has_generated_id else 18 for place in self._here]
        east_m, north_m = zip(*self._here.values(), strict=True)
        self._axes.scatter(east_m, north_m, s=sizes, c=fills, edgecolors=_GREY, zorder=2)
        if restricted := [point for place, point in self._here.items() if self._building.places[place].restricted]:
            east_m, north_m = zip(*restricted, strict=True)
            self._axes.scatter(east_m, north_m, s=70, c=RED, marker="X", zorder=2.2, label="restricted")

    def _label(self, place: str, text: str, colour: str, rise_pt: float, layer: float = 5) -> None:
        self._axes.annotate(
            printable(text),
            self._here[place],
            (0, rise_pt),
            textcoords="offset points",
            ha="center",
            color=colour,
            fontsize=9,
            parse_math=False,
            bbox={"facecolor": "white", "edgecolor": "none", "alpha": 0.75, "pad": 0.8},
            zorder=layer,
        )


def _cut(name: str, most_characters: int) -> str:
    return name if len(name) <= most_characters else f"{name[: most_characters - 1]}\u2026"
