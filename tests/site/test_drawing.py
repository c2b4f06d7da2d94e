import io
import math
import shutil
from dataclasses import replace
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from homing import Building, Place, Site
from homing.pictures import render
from homing.site.drawing import trip_figure
from homing.world.building import FloorPicture


def test_a_trips_picture_numbers_its_stops_in_order(site):
    route = ["hall_2", "exam_1", "ward", "exam_1", "hall_2"]
    trip = replace(site.go("go to the ward", "hall_2"), route=route, stops=["ward", "exam_1", "hall_2"], confidence=0.9)
    (axes,) = trip_figure(site.building, site.memory, trip).axes
    at = {text.get_text(): text.xy for text in axes.texts}
    assert [at["stop 1"], at["stop 2"], at["start, stop 3 (90%)"]] == [
        site.building.places[stop].position[:2] for stop in trip.stops
    ]


def test_the_floors_picture_lies_where_the_map_puts_it(tmp_path):
    image, png = Image.new("L", (40, 20), 255), io.BytesIO()
    image.paste(0, (30, 0, 40, 10))  # the top right corner
    image.save(png, "PNG")
    picture = FloorPicture(1, png.getvalue(), (100, 50), 0.5, math.pi / 2)
    with Site.create(tmp_path / "site", Building("b", [Place("a", (98, 52, 0))], [], pictures=[picture])) as site:
        assert site.building.pictures == (picture,)
        figure = trip_figure(site.building, site.memory, site.go("go to a", "a"))
    (canvas := FigureCanvasAgg(figure)).draw()
    pixels, (axes,) = np.asarray(canvas.buffer_rgba())[::-1], figure.axes

    def shade(x, y):
        column, row = axes.transData.transform((x, y)).astype(int)
        return pixels[row, column, 0]

    assert shade(92.5, 67.5) < 150 and min(shade(97.5, 67.5), shade(92.5, 55)) > 240
    assert axes.get_xlim()[0] > 80


def test_a_character_that_the_default_font_lacks_is_drawn_from_an_installed_one(tmp_path, monkeypatch):
    def drawn():
        figure = Figure(figsize=(1, 1))
        text = figure.text(0, 0, "\u306e")
        return render(figure, "png"), text.get_fontfamily()

    monkeypatch.setattr(font_manager, "findSystemFonts", list)
    as_a_box, _ = drawn()
    font = shutil.copy(Path(matplotlib.get_data_path(), "fonts/ttf/STIXGeneral.ttf"), tmp_path)
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [font])
    monkeypatch.setattr(font_manager.fontManager, "ttflist", [*font_manager.fontManager.ttflist])
    picture, families = drawn()
    assert picture != as_a_box and families[-1] == "STIXGeneral"
