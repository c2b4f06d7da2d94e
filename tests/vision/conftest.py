import numpy as np
import pytest
import torch
import transformers
from PIL import Image
from tokenizers import Tokenizer, models, pre_tokenizers

from homing.vision.captions import PROMPTS
from homing.vision.encoder import PictureEncoder

LAYERS = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
VISION = LAYERS | {"image_size": 16, "patch_size": 8}
SIZE = {"height": 16, "width": 16}


@pytest.fixture(autouse=True)
def cache_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOMING_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def siglip(tmp_path_factory):
    """The folder of a tiny image-text model with random weights."""
    folder = tmp_path_factory.mktemp("siglip")
    words = ["<pad>", "<unk>", *sorted({word for prompt in PROMPTS for word in prompt.split()})]
    tokenizer = Tokenizer(models.WordLevel({word: index for index, word in enumerate(words)}, unk_token="<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>").save_pretrained(folder)
    text = LAYERS | {"vocab_size": len(words), "max_position_embeddings": 12, "bos_token_id": 0, "eos_token_id": 0}
    torch.manual_seed(0)
    model = transformers.SiglipModel(transformers.SiglipConfig(text_config=text, vision_config=VISION))
    model.logit_scale.data.fill_(4.7)
    model.save_pretrained(folder)
    transformers.SiglipImageProcessorPil(size=SIZE).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def classifier(tmp_path_factory):
    """A tiny ViT classifier, which has no pooling layer, and a processor that crops."""
    folder = tmp_path_factory.mktemp("classifier")
    torch.manual_seed(0)
    transformers.ViTForImageClassification(transformers.ViTConfig(**VISION)).save_pretrained(folder)
    transformers.BitImageProcessorPil(size={"shortest_edge": 32}, crop_size=SIZE).save_pretrained(folder)
    return str(folder)


@pytest.fixture
def picture(tmp_path):
    """Save a seeded patchwork of colours, by default a panorama."""

    def save(name, seed=0, size=(192, 96)):
        colours = np.random.default_rng(seed).integers(256, size=(6, 12, 3), dtype=np.uint8)
        Image.fromarray(colours).resize(size, Image.Resampling.NEAREST).save(tmp_path / name)
        return tmp_path / name

    return save


@pytest.fixture
def encoded(monkeypatch):
    """The number of views in each picture that has gone through a model."""
    counts, embed = [], PictureEncoder.embed_pictures

    def counting(self, pictures):
        counts.append(len(pictures))
        return embed(self, pictures)

    monkeypatch.setattr(PictureEncoder, "embed_pictures", counting)
    return counts
