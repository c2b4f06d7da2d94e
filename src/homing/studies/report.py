"""What a study hands back, and how it is written."""

import json
import platform
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import torch
from matplotlib.figure import Figure

from homing.files import write_atomically
from homing.pictures import save_picture


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]

    def to_markdown(self) -> str:
        lines = [self.header, ["---"] * len(self.header), *self.rows]
        return f"## {self.title}\n\n" + "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


@dataclass(frozen=True)
class Report:
    results: dict[str, Any]
    tables: Sequence[Table]
    figures: dict[str, Figure] = field(default_factory=dict)

    def write(self, folder: Path, name: str) -> list[Path]:
        machine = {"processor": platform.machine(), "threads": torch.get_num_threads(), "torch": torch.__version__}
        texts = {
            folder / f"{name}.json": json.dumps({**self.results, "machine": machine}, indent=1, allow_nan=False),
            folder / f"{name}.md": "\n".join(table.to_markdown() for table in self.tables),
        }
        pictures = {folder / f"{figure_name}.png": figure for figure_name, figure in self.figures.items()}
        for path, text in texts.items():
            write_atomically(path, text.encode())
        for path, figure in pictures.items():
            save_picture(figure, path)
        return [*texts, *pictures]
