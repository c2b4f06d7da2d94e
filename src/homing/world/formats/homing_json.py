"""Homing's own building file."""

import difflib
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, model_validator

from homing.documents import Id, check_document, parse_json, read_bytes
from homing.errors import InputError
from homing.world.building import (
    MAX_ABOVE_FLOOR_M,
    MAX_COORDINATE_M,
    MAX_LABEL_CHARACTERS,
    MAX_LINKS,
    MAX_PHOTOS,
    MAX_PLACES,
    MAX_VIEW_CHARACTERS,
    MAX_VIEWS,
    Building,
    Link,
    LinkKind,
    Photo,
    Place,
    View,
    check_count,
)
from homing.world.formats.nav2 import building_of_graph, check_node_count

_Metres = Annotated[float, Field(allow_inf_nan=False, ge=-MAX_COORDINATE_M, le=MAX_COORDINATE_M)]
_Degrees = Annotated[float, Field(allow_inf_nan=False)]
_Label = Annotated[str, Field(min_length=1, max_length=MAX_LABEL_CHARACTERS)]
_PlaceId = Annotated[Id, Field(min_length=1, max_length=MAX_LABEL_CHARACTERS)]


class _Entry(BaseModel):
    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True, str_strip_whitespace=True)

    @model_validator(mode="after")
    def _has_no_misspelt_key(self) -> Self:
        """Users may keep notes of their own, but "oneway" must not silently leave a link open both ways."""
        for key in self.model_extra or ():
            unset = type(self).model_fields.keys() - self.model_fields_set
            if meant := difflib.get_close_matches(key.lower(), unset, n=1, cutoff=0.8):
                raise ValueError(f"the key {key!r:.80} should probably be {meant[0]!r}")
        return self


class _View(_Entry):
    text: str = Field(max_length=MAX_VIEW_CHARACTERS)
    heading_deg: _Degrees | None = None
    elevation_deg: _Degrees = 0.0


class _Photo(_Entry):
    file: str
    heading_deg: _Degrees | None = None


def _as_views(sees: Any) -> Any:
    items = [sees] if isinstance(sees, str | dict) else [] if sees is None else sees
    if not isinstance(items, list):
        return items
    if len(items) > MAX_VIEWS:
        raise ValueError(f"a place may have {MAX_VIEWS} views, not {len(items):,}")
    return [{"text": item} if isinstance(item, str) else item for item in items]


class _Place(_Entry):
    id: _PlaceId
    position: list[_Metres] = Field(min_length=2, max_length=3)
    name: str | None = Field(default=None, max_length=MAX_LABEL_CHARACTERS)
    floor: int | _Label | None = None
    sees: Annotated[list[_View], BeforeValidator(_as_views)] = []
    photo: str | None = None
    photos: list[_Photo] = Field(default=[], max_length=MAX_PHOTOS, fail_fast=True)
    above_floor_m: float = Field(default=0.0, ge=0, le=MAX_ABOVE_FLOOR_M)

    def build(self, folder: Path) -> Place:
        x, y, z = [*self.position, 0.0][:3]
        views = tuple(View(view.text, view.heading_deg, view.elevation_deg) for view in self.sees)
        photos = [Photo(folder / self.photo)] if self.photo else []
        photos += [Photo(folder / photo.file, photo.heading_deg) for photo in self.photos]
        name = self.name or None
        return Place(self.id, (x, y, z), name, self.floor, views, tuple(photos), above_floor_m=self.above_floor_m)


class _Link(_Entry):
    source: _PlaceId = Field(validation_alias=AliasChoices("from", "source"))
    target: _PlaceId = Field(validation_alias=AliasChoices("to", "target"))
    one_way: bool = False
    kind: LinkKind = "level"
    closed: bool = False


def _as_link(link: Any) -> Any:
    if isinstance(link, list) and len(link) != 2:
        raise ValueError(f"a link joins 2 places, not {len(link)}")
    return {"from": link[0], "to": link[1]} if isinstance(link, list) else link


class BuildingDocument(_Entry):
    name: str | None = None
    places: list[_Place] = Field(fail_fast=True)
    links: list[Annotated[_Link, BeforeValidator(_as_link)]] = Field(default=[], fail_fast=True)

    def build(self, default_name: str, folder: Path = Path()) -> Building:
        links = [Link(link.source, link.target, link.kind, link.closed) for link in self.links]
        returns = [Link(link.target, link.source, link.kind, link.closed) for link in self.links if not link.one_way]
        agreed: dict[tuple[str, str], Link] = {}
        for link in links + returns:
            if agreed.setdefault((link.source, link.target), link) != link:
                raise InputError(
                    f"The link from {link.source!r:.80} to {link.target!r:.80} is given twice, "
                    "and its kind or whether it is closed differs. Keep one."
                )
        return Building(self.name or default_name, (place.build(folder) for place in self.places), agreed.values())


def read_json_building(path: Path) -> Building:
    """Homing's own file, or a Nav2 graph, which is often saved as `.json` too."""
    content = read_bytes(path)
    check_count(content.count(b'"position":'), MAX_PLACES, "places")  # parsing takes ten times the file's memory
    check_node_count(content)
    document = parse_json(content, str(path))
    if isinstance(document, dict) and "features" in document and "places" not in document:
        return building_of_graph(document, path)
    if isinstance(document, dict) and isinstance(links := document.get("links"), list):
        one_way = sum(isinstance(link, dict) and bool(link.get("one_way")) for link in links)
        check_count(2 * len(links) - one_way, MAX_LINKS, "one-way links")
    return check_document(document, TypeAdapter(BuildingDocument), str(path)).build(path.stem, path.parent)


def building_as_json(building: Building) -> dict[str, Any]:
    places = [
        {
            "id": place.id,
            "position": place.position,
            "name": place.name,
            "floor": place.floor,
            "above_floor_m": place.above_floor_m,
            "sees": [view._asdict() for view in place.views],
        }
        for place in building.places.values()
    ]
    links = [
        {"from": link.source, "to": link.target, "one_way": True, "kind": link.kind, "closed": link.closed}
        for link in building.all_links()
    ]
    return {"name": building.name, "places": places, "links": links}
