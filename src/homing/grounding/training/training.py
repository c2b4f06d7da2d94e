"""Training a grounding model, from the text in `text/` and public requests."""

from dataclasses import dataclass
from pathlib import Path

import torch

from homing.grounding.confidence import Calibration
from homing.grounding.model import GroundingModel
from homing.grounding.reader import Reader, ReaderNetwork
from homing.grounding.training.calibrating import calibrated
from homing.grounding.training.corpus import (
    catalogue_scene,
    generated_scenes,
    languages_with_text,
    made_up_scenes,
    public_scenes,
)
from homing.grounding.training.kinds import make_lexicons
from homing.grounding.training.linker import cases_from, fit_linker
from homing.grounding.training.public import clinc_examples
from homing.grounding.training.reader import fit_reader, lessons_from
from homing.language.encoder import load_encoder
from homing.progress import Progress, silent


@dataclass(frozen=True, kw_only=True)
class GroundingRecipe:
    multilingual: bool = False
    buildings: int = 2400
    """Made-up ones with named rooms, each with 40 requests. The other sources are in proportion."""
    reader_epochs: int = 5
    linker_epochs: int = 16


def train_grounding(data: Path, recipe: GroundingRecipe, progress: Progress = silent) -> GroundingModel:
    """`data` has HuRIC in `huric/` and CLINC in `clinc/`."""
    torch.manual_seed(0)
    count, known = recipe.buildings, languages_with_text()
    public = list(public_scenes(data, ["train", "oos_train", "oos_val"], 3 * count, with_huric=True))
    chatter = [each.text for scene in public for each in scene.examples if each.intent == "none"]
    encoder = load_encoder(multilingual=recipe.multilingual)
    languages = known if recipe.multilingual else ["en"]
    drawn = languages + ["en"] * (len(languages) - 2)
    scenes = [*made_up_scenes(count, drawn, 0, chatter), *generated_scenes(count // 12, seed=0)]
    held_out = [*made_up_scenes(count // 20 + 1, drawn, seed=1, held_out=True)]
    reader = Reader(ReaderNetwork(), encoder)
    lessons, tests = (lessons_from(each, reader, progress) for each in (scenes, held_out))
    others = lessons_from([*public, catalogue_scene(languages, count / 2000 / len(languages) ** 0.5)], reader, progress)
    if foreign := [language for language in known if language not in languages]:
        others += lessons_from(
            list(made_up_scenes(count // 25 + 1, foreign, seed=2)), reader, progress, language_only=True
        )
    other_tests = lessons_from(list(public_scenes(data, ["val"], count // 4, with_huric=False)), reader, progress)
    fit_reader(reader, lessons + others, tests + other_tests, recipe.reader_epochs, progress)
    lexicons = make_lexicons(languages, encoder, load_encoder().tokenizer.has)
    cases = cases_from(scenes, lessons, reader, lexicons, progress)
    linker = fit_linker(cases, cases_from(held_out, tests, reader, lexicons, progress), recipe.linker_epochs, progress)
    model = GroundingModel(reader, lexicons[-1], linker, recipe.multilingual, Calibration())
    return calibrated(model, [each.text for each in clinc_examples(data, "val")][:count])
