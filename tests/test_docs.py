"""The manual's `sh` and `python` examples run as they stand. A `console` block is too slow, or needs licensed data."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from homing import Building

DOCS = Path(__file__).parents[1] / "docs"
# The pages of a group share a folder, as a reader's commands would: the later ones use the demo's site.
GROUPS = [["your-building.md"], ["requests.md"], ["teaching.md", "flying.md", "exporting.md"], ["flight-commands.md"]]
NOT_RUN_HERE = {
    "service.md": "tests/service/test_manual.py runs it against a server",
    "mavlink.md": "it needs a vehicle",
    "photos.md": "it downloads a model of 0.8 GB",
    "duet.md": "it needs licensed data",
    "flight-results.md": "its studies take minutes each",
}


def examples(page, languages="sh|python"):
    return re.findall(rf"```({languages})\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("pages", GROUPS, ids=lambda pages: pages[0])
def test_the_examples_run(pages, tmp_path):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for page in pages:
        assert examples(page)
        for language, code in examples(page):
            command = ["sh", "-ec", code] if language == "sh" else [sys.executable, "-c", code]
            result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
            assert result.returncode == 0, f"{page}:\n{code}\n{result.stderr}"


def test_every_page_with_examples_is_run_or_has_a_reason():
    with_examples = {page.name for page in DOCS.glob("*.md") if examples(page.name)}
    assert with_examples <= {page for pages in GROUPS for page in pages} | NOT_RUN_HERE.keys()


def test_the_example_of_a_building_file_loads(tmp_path):
    (tmp_path / "clinic.json").write_text(examples("formats.md", "json")[0][1])
    assert Building.load(tmp_path / "clinic.json").links["dispensary"]["ward"].kind == "lift"
