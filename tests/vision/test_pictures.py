import numpy as np
import pytest
from PIL import ExifTags, Image

from homing.errors import InputError
from homing.vision import picture_files
from homing.vision.picture_files import check_picture, is_panorama, read_picture
from homing.vision.projection import STANDARD_DIRECTIONS, cut_views


def unit_vector(heading_deg, elevation_deg):
    heading, elevation = np.broadcast_arrays(np.radians(heading_deg), np.radians(elevation_deg))
    return np.stack([np.sin(heading) * np.cos(elevation), np.cos(heading) * np.cos(elevation), np.sin(elevation)], -1)


@pytest.mark.parametrize("middle_deg", [0, 75])
def test_every_pixel_of_every_view_looks_where_a_pinhole_camera_would(middle_deg):
    headings_deg, elevations_deg = middle_deg - 179.5 + np.arange(360), 89.5 - np.arange(180)[:, None]
    compass = Image.fromarray(np.round(127.5 + 127.5 * unit_vector(headings_deg, elevations_deg)).astype(np.uint8))
    views = cut_views(compass, STANDARD_DIRECTIONS, middle_deg)
    assert len(views) == 36
    for index, view in enumerate(views):
        heading_deg, elevation_deg = index % 12 * 30, (index // 12 - 1) * 30
        ahead, right = unit_vector(heading_deg, elevation_deg), unit_vector(heading_deg + 90, 0)
        offsets = (np.arange(view.width)[::8, None] + 0.5 - view.width / 2) / (view.width / 2) * np.tan(np.pi / 6)
        rays = ahead + offsets * right - offsets[:, None] * np.cross(right, ahead)
        expected = 127.5 + 127.5 * rays / np.linalg.norm(rays, axis=-1, keepdims=True)
        assert np.abs(np.asarray(view)[::8, ::8] - expected).max() < 1.1


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
def test_a_picture_stored_on_its_side_is_read_upright(picture, tmp_path, suffix):
    upright, exif = read_picture(picture("upright.png")), Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    upright.transpose(Image.Transpose.ROTATE_90).save(tmp_path / f"turned.{suffix}", exif=exif, quality=95)
    read = read_picture(tmp_path / f"turned.{suffix}")
    assert is_panorama(read)
    assert np.abs(np.asarray(read, float) - np.asarray(upright)).mean() < 8


@pytest.mark.parametrize(("size", "expected"), [((2500, 1248), True), ((1920, 1080), False), ((100, 200), False)])
def test_only_pictures_twice_as_wide_as_high_are_panoramas(picture, size, expected):
    assert is_panorama(check_picture(picture("photo.jpg", size=size))) == expected


def test_sixteen_bit_grey_is_scaled(tmp_path):
    Image.fromarray(np.full((4, 4), 0x8000, np.uint16)).save(tmp_path / "grey.png")
    assert read_picture(tmp_path / "grey.png").getpixel((0, 0)) == (128, 128, 128)


@pytest.mark.parametrize(("limit", "cause"), [("MAX_PIXELS", "megapixels"), ("MAX_FILE_BYTES", "limit of")])
def test_enormous_pictures_are_refused(picture, monkeypatch, limit, cause):
    monkeypatch.setattr(picture_files, limit, 100)
    with pytest.raises(InputError, match=rf"huge\.png .*{cause}"):
        read_picture(picture("huge.png"))
