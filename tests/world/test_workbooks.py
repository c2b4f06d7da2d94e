import datetime
import zipfile

import openpyxl
import pytest

from homing import Building, HomingError

ROWS = [
    ["Our depot"],
    [],
    [None, "ID", "x", "y", "Name", "links"],
    [None, 214, 1.204, 0, 2.14, 7],
    [],
    [None, 7.0, 4, 0],
]


def saved(tmp_path, *sheets):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "map.xlsx")
    return tmp_path / "map.xlsx"


def test_the_first_sheet_with_a_header_is_read(tmp_path):
    building = Building.load(saved(tmp_path, ROWS, ROWS))
    assert [(p.id, p.position[0], p.name) for p in building.places.values()] == [("214", 1.204, "2.14"), ("7", 4, None)]
    assert (list(building.links["7"]), building.notes) == (
        ["214"],
        ("Only the sheet Sheet1 of map.xlsx is read, and not: Sheet2.",),
    )


@pytest.mark.parametrize("name", [datetime.date(2024, 2, 14), "#N/A"])
def test_a_cell_that_has_lost_its_text_is_refused(tmp_path, name):
    with pytest.raises(HomingError, match="row 7: Name holds"):
        Building.load(saved(tmp_path, [*ROWS, [None, "a", 0, 0, name]]))


def test_a_workbook_that_unpacks_to_too_much_is_refused(tmp_path):
    with zipfile.ZipFile(path := saved(tmp_path, ROWS), "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/padding.xml", bytes(65 * 2**20))
    with pytest.raises(HomingError, match="unpacks to more than the limit of 64 MB"):
        Building.load(path)


def test_a_cut_off_workbook_is_refused(tmp_path):
    path = saved(tmp_path, ROWS)
    path.write_bytes(path.read_bytes()[:-300])
    with pytest.raises(HomingError, match="damaged"):
        Building.load(path)
