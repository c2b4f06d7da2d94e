import csv
import io

import pytest

from homing import HomingError, Site
from homing.site.curating import teach

AWKWARD = ["=HYPERLINK(1)", "+44 desk", "-1 store", "@home", "2.10", "007", "1-2", "'t Hoekje", 'a;=b,"c"', "診療所"]


def summary(site):
    return {(entry.words, entry.place, entry.user, entry.is_disputed, entry.is_personal) for entry in site.taught()}


def test_names_come_back_from_a_spreadsheet_as_they_were(site, clinic, tmp_path):
    for words in AWKWARD:
        site.teach(words, "lab")
    site.teach("my desk", "ward", "=ana")
    teach(site._store, "the ward", "lab", "ben", is_disputed=True)
    teach(site._store, "the kitchen", "lab", None, is_disputed=True)
    (path := tmp_path / "taught.csv").write_bytes(site.export_taught())
    cells = [cell for row in csv.reader(io.StringIO(path.read_text("utf-8-sig"))) for cell in row]
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@")) or cell in ("2.10", "007", "1-2")]
    with Site.create(tmp_path / "new.site", clinic) as new:
        for _ in range(2):
            assert len(new.import_taught(path)) == len(AWKWARD) + 3
            assert summary(new) == summary(site)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("the den,nowhere", "row 3: .*no place 'nowhere'"),
        ("the den,", "row 3: It needs both"),
        ("The Cave,ward", "row 3: .*another place in .*row 2"),
        ("my desk,ward", "row 3: .*which user"),
        ("?!,ward", "row 3: .*no letter"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_imported(site, tmp_path, rows, cause):
    (path := tmp_path / "staff.csv").write_text(f"words,place\nthe cave,lab\n{rows}\n")
    with pytest.raises(HomingError, match=cause):
        site.import_taught(path)
    assert site.taught() == []
