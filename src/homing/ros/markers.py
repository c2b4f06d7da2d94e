"""Places, names and the route, for RViz."""

from collections.abc import Iterable, Sequence
from typing import Any

from geometry_msgs.msg import Point
from rclpy.node import Node
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from homing.grounding.taught import names_for
from homing.printable import printable
from homing.ros.wiring import LATCHED
from homing.site.site import Site
from homing.world.building import Building

_BLUE, _RED, _GREY, _GREEN = (0.2, 0.45, 0.9), (0.85, 0.15, 0.15), (0.3, 0.3, 0.3), (0.1, 0.7, 0.3)
_TEXT_HEIGHT_M = 0.4


class Markers:
    """One floor at a time, flat on the map."""

    def __init__(self, node: Node, site: Site, frame: str) -> None:
        self._site, self._frame, self._shown = site, frame, tuple[Any, ...]()
        self._publisher = node.create_publisher(MarkerArray, "homing/markers", LATCHED)
        self._route: Sequence[str] = ()

    def follow(self, event: dict[str, Any]) -> None:
        """Note the route that an event begins or ends."""
        if "route" in event:
            self._route = event["route"]
        elif event["state"] in ("arrived", "stopped") or (event["state"] == "failed" and "stops" in event):
            self._route = ()

    def refresh(self, floor: int | str) -> None:
        """Publish what has changed. RViz does not ask for latched messages by default, so a newcomer counts too."""
        building, route = self._site.layout, self._route
        taught = [(entry.place, entry.words) for entry in names_for(self._site.taught(), None).values()]
        shown = building, floor, taught, route, self._publisher.get_subscription_count()
        if shown != self._shown:
            self._shown = shown
            self._publisher.publish(MarkerArray(markers=self._markers(building, floor, taught, route)))

    def _markers(
        self, building: Building, floor: int | str, taught: list[tuple[str, str]], route: Sequence[str]
    ) -> list[Any]:
        places = {place.id: place for place in building.places.values() if building.floors[place.id] == floor}

        def points(ids: Iterable[str]) -> list[Any]:
            positions = (places[each].position for each in ids if each in places)
            return [Point(x=float(x), y=float(y), z=0.05) for x, y, _ in positions]

        restricted = {place.id for place in places.values() if place.restricted}
        shut = [link[:2] for link in building.all_links() if link.closed and {*link[:2]} <= places.keys()]
        shapes = [
            self._marker("places", Marker.SPHERE_LIST, _BLUE, 0.2, points=points(places.keys() - restricted)),
            self._marker("restricted", Marker.SPHERE_LIST, _RED, 0.4, points=points(restricted)),
            self._marker("closed", Marker.LINE_LIST, _RED, 0.1, points=points(end for link in shut for end in link)),
            self._marker("route", Marker.LINE_STRIP, _GREEN, 0.1, points=points(route)),
        ]
        names = {place.id: [place.name] for place in places.values() if place.name}
        for place, words in taught:
            if place in places and words not in names.setdefault(place, []):
                names[place].append(words)
        labels = []
        for number, (place, words_of_place) in enumerate(names.items()):
            text = "\n".join(map(printable, words_of_place))
            labels.append(self._marker("names", Marker.TEXT_VIEW_FACING, _GREY, _TEXT_HEIGHT_M, id=number, text=text))
            labels[-1].pose.position = points([place])[0]
            labels[-1].pose.position.z = 0.6
        drawn = [each for each in shapes if len(each.points) > (each.type == Marker.LINE_STRIP)]
        return [self._marker("", Marker.ARROW, _GREY, 1.0, action=Marker.DELETEALL), *drawn, *labels]

    def _marker(self, namespace: str, kind: int, colour: tuple[float, ...], size_m: float, **fields: Any) -> Any:
        marker = Marker(
            ns=namespace, type=kind, color=ColorRGBA(**dict(zip("rgb", colour, strict=True)), a=1.0), **fields
        )
        marker.header.frame_id = self._frame
        marker.scale.z = size_m if kind in (Marker.SPHERE_LIST, Marker.TEXT_VIEW_FACING) else 0.0
        marker.scale.x = 0.0 if kind == Marker.TEXT_VIEW_FACING else size_m
        marker.scale.y = size_m if kind == Marker.SPHERE_LIST else 0.0
        return marker
