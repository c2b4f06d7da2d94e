"""Homing's own building file."""

import base64
import difflib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AliasChoices,
    Base64Bytes,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    TypeAdapter,
    model_validator,
)

from homing.documents import Id, check_document, unread_keys, unread_note
from homing.errors import InputError
from homing.files import write_atomically
from homing.world.building import (
    MAX_ABOVE_FLOOR_M,
    MAX_ALIASES,
    MAX_COORDINATE_M,
    MAX_LABEL_CHARACTERS,
    MAX_LINKS,
    MAX_PHOTOS,
    MAX_VIEW_CHARACTERS,
    MAX_VIEWS,
    Building,
    FloorPicture,
    Link,
    LinkKind,
    Photo,
    Place,
    View,
    check_count,
)

_Metres = Annotated[float, Field(allow_inf_nan=False, ge=-MAX_COORDINATE_M, le=MAX_COORDINATE_M)]
_Degrees = Annotated[float, Field(allow_inf_nan=False)]
_Label = Annotated[str, Field(min_length=1, max_length=MAX_LABEL_CHARACTERS)]
_PlaceId = Annotated[Id, Field(min_length=1, max_length=MAX_LABEL_CHARACTERS)]
_MOST_PICTURES = 200
_PLAIN_FIELDS = ("floor", "above_floor_m", "aliases", "restricted", "yaw", "rmf_waypoint", "has_generated_id")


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


def _as_list(given: Any) -> Any:
    return [given] if isinstance(given, str | dict) else [] if given is None else given


def _as_views(sees: Any) -> Any:
    items = _as_list(sees)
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
    aliases: Annotated[list[_Label], BeforeValidator(_as_list)] = Field(default=[], max_length=MAX_ALIASES)
    restricted: bool = False
    yaw: float | None = None
    rmf_waypoint: _Label | None = None
    has_generated_id: bool = False

    def build(self, folder: Path) -> Place:
        x, y, z = [*self.position, 0.0][:3]
        views = tuple(View(view.text, view.heading_deg, view.elevation_deg) for view in self.sees)
        photos = [Photo(folder / self.photo)] if self.photo else []
        photos += [Photo(folder / photo.file, photo.heading_deg) for photo in self.photos]
        plain = {key: getattr(self, key) for key in _PLAIN_FIELDS}
        plain["aliases"] = tuple(dict.fromkeys(self.aliases))
        return Place(self.id, (x, y, z), self.name or None, views=views, photos=tuple(photos), **plain)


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


class _Picture(_Entry):
    floor: int | _Label
    png: Base64Bytes
    origin: tuple[_Metres, _Metres]
    metres_per_pixel: float = Field(gt=0, le=MAX_COORDINATE_M)
    yaw: FiniteFloat = 0.0
    robot_radius_m: float | None = Field(default=None, ge=0, le=MAX_COORDINATE_M)
    has_keepout: bool = False


class BuildingDocument(_Entry):
    name: str | None = None
    places: list[_Place] = Field(fail_fast=True)
    links: list[Annotated[_Link, BeforeValidator(_as_link)]] = Field(default=[], fail_fast=True)
    pictures: list[_Picture] = Field(default=[], max_length=_MOST_PICTURES, fail_fast=True)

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
        places = (place.build(folder) for place in self.places)
        pictures = (FloorPicture(*(getattr(each, key) for key in FloorPicture._fields)) for each in self.pictures)
        return Building(self.name or default_name, places, agreed.values(), (), pictures)


def building_of_document(document: dict[str, Any], path: Path) -> Building:
    if isinstance(links := document.get("links"), list):
        one_way = sum(isinstance(link, dict) and bool(link.get("one_way")) for link in links)
        check_count(2 * len(links) - one_way, MAX_LINKS, "one-way links")
    checked = check_document(document, TypeAdapter(BuildingDocument), str(path))
    building = checked.build(path.stem, path.parent)
    for index, picture in enumerate(building.pictures):
        from homing.world.formats.images import decode_image

        if decode_image(picture.png, f"{path}: pictures[{index}]").format != "PNG":
            raise InputError(f"{path}: pictures[{index}] is not a PNG image.")
    building.notes = tuple(unread_note(path, unread_keys(checked)))
    return building


def write_json_building(building: Building, path: Path) -> None:
    """One line for each place and link, so that the file can be edited and compared."""
    document = building_as_json(building)
    for entry, place in zip(document["places"], building.places.values(), strict=True):
        if place.photos:
            entry["photos"] = [
                {"file": os.path.relpath(photo.path, path.parent), "heading_deg": photo.heading_deg}
                for photo in place.photos
            ]
    document["links"] = [_link_as_json(link, one_way=one_way) for link, one_way in _each_pair_once(building)]
    if building.pictures:
        document["pictures"] = [
            picture._asdict() | {"png": base64.b64encode(picture.png).decode()} for picture in building.pictures
        ]
    name = json.dumps(document.pop("name"), ensure_ascii=False)
    lists = (
        f' "{key}": [\n' + ",\n".join(f"  {json.dumps(item, ensure_ascii=False)}" for item in items) + "\n ]"
        for key, items in document.items()
    )
    write_atomically(path, (f'{{"name": {name},\n' + ",\n".join(lists) + "}\n").encode())


def building_as_json(building: Building) -> dict[str, Any]:
    """Places and links, in their order, without photos or pictures."""
    links = [_link_as_json(link, one_way=True) for link in building.all_links()]
    return {"name": building.name, "places": list(map(_place_as_json, building.places.values())), "links": links}


def _place_as_json(place: Place) -> dict[str, Any]:
    given = {key: value for key in ("name", *_PLAIN_FIELDS) if (value := getattr(place, key)) != getattr(Place, key)}
    sees = [view.text if view == View(view.text) else view._asdict() for view in place.views]
    return {"id": place.id, "position": place.position, **given} | ({"sees": sees} if sees else {})


def _each_pair_once(building: Building) -> Iterator[tuple[Link, bool]]:
    """Each link, and whether it must be written as one-way because the way back differs or is missing."""
    for link in building.all_links():
        back = building.links[link.target].get(link.source)
        is_one_way = back is None or back[2:] != link[2:]
        if is_one_way or link.source < link.target:
            yield link, is_one_way


def _link_as_json(link: Link, *, one_way: bool) -> dict[str, Any]:
    given = {"one_way": one_way, "kind": link.kind != "level" and link.kind, "closed": link.closed}
    return {"from": link.source, "to": link.target} | {key: value for key, value in given.items() if value}
