"""The fitted reader, lexicon and linker of one encoder, and their file."""

import json
import zlib
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn

from homing.errors import ModelError
from homing.files import write_atomically
from homing.grounding.confidence import Calibration
from homing.grounding.lexicon import Catalogue, Lexicon
from homing.grounding.linker import LinkerNetwork
from homing.grounding.reader import Reader, ReaderNetwork
from homing.language.encoder import load_encoder

WEIGHTS_FOLDER = Path(__file__).with_name("weights")


@dataclass(frozen=True)
class GroundingModel:
    reader: Reader
    lexicon: Lexicon
    linker: LinkerNetwork
    is_multilingual: bool
    calibration: Calibration

    def save(self, path: Path) -> None:
        networks = nn.ModuleDict({"reader": self.reader.network, "linker": self.linker})
        tensors = {name: value.half() for name, value in networks.state_dict().items()}
        facts: dict[str, object] = {
            "catalogue": asdict(self.lexicon.catalogue),
            "encoder": self.lexicon.encoder.fingerprint,
        }
        facts["calibration"] = self.calibration
        tensors["kinds"] = torch.from_numpy(self.lexicon.classifier).half()
        tensors["facts"] = torch.frombuffer(bytearray(zlib.compress(json.dumps(facts).encode(), 9)), dtype=torch.uint8)
        write_atomically(path, safetensors.torch.save(tensors))


def weights_file(*, multilingual: bool) -> Path:
    return WEIGHTS_FOLDER / f"{'multilingual' if multilingual else 'english'}.safetensors"


@cache
def load_grounding(*, multilingual: bool = False) -> GroundingModel:
    """The model that is shipped in the package."""
    encoder, path = load_encoder(multilingual=multilingual), weights_file(multilingual=multilingual)
    tensors: dict[str, Tensor] = safetensors.torch.load_file(path)
    facts = json.loads(zlib.decompress(tensors.pop("facts").numpy().tobytes()))
    if facts["encoder"] != encoder.fingerprint:
        raise ModelError(f"The sentence encoder in {encoder.folder} is not the one that Homing was trained with.")
    classifier = tensors.pop("kinds").float().numpy()
    with torch.random.fork_rng(devices=[]):
        reader, linker = ReaderNetwork().eval(), LinkerNetwork().eval()
    nn.ModuleDict({"reader": reader, "linker": linker}).load_state_dict(tensors)
    lexicon = Lexicon(Catalogue(**facts["catalogue"]), classifier, encoder, load_encoder().tokenizer.has)
    return GroundingModel(Reader(reader, encoder), lexicon, linker, multilingual, Calibration(*facts["calibration"]))
