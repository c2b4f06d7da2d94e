"""Turning a building's photos into the words that the planner reads."""

from dataclasses import replace

from homing.extras import require_extra
from homing.hardware import pick_device
from homing.progress import Progress, silent
from homing.world.building import Building, Photo, View

DEFAULT_MODEL = "google/siglip-base-patch16-224"


def describe_photos(
    building: Building, progress: Progress = silent, *, model: str = DEFAULT_MODEL, device: str = "cpu"
) -> Building:
    """A copy of the building in which each place also has views for what its photos show.

    `model` is an image-text model: its name on Hugging Face, or a folder.
    """
    paths = list(dict.fromkeys(photo.path for place in building.places.values() for photo in place.photos))
    if not paths:
        return building
    require_extra("photos")
    from homing.vision.describing import describe_pictures

    views_in = describe_pictures(paths, model, pick_device(device), progress)
    places = []
    for place in building.places.values():
        seen = (_turned(view, photo) for photo in place.photos for view in views_in[photo.path])
        new_views = (view for view in seen if view not in place.views)
        places.append(replace(place, views=(*place.views, *new_views)))
    return building.with_places(places)


def _turned(view: View, photo: Photo) -> View:
    """From a heading within the picture to one in the building."""
    if photo.heading_deg is None:
        return view
    return view._replace(heading_deg=(photo.heading_deg + (view.heading_deg or 0)) % 360)
