"""The catalogue of kinds, and the lexicon that is made from it."""

import math
import random
import re
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from homing.grounding.lexicon import Catalogue, Lexicon
from homing.grounding.training.patterns import Patterns, plain, read_text
from homing.language.encoder import SentenceEncoder
from homing.language.text import name_key, stem, terms

_ARTICLE = re.compile(r"^\[(.*?)\]")
_SPECIAL_KINDS = ("person", "proper name", "any room")
FOLDS = 3
_HIDDEN_KINDS = 0.06
_STEPS, _BATCH, _SHARPNESS = 400, 512, 22.0


def bare(name: str) -> str:
    return _ARTICLE.sub("", name)


def with_article(name: str, patterns: Patterns) -> str:
    return _ARTICLE.sub(r"\1", name) if name.startswith("[") else patterns.pick("the") + name


def kind_facts() -> dict[str, dict[str, Any]]:
    return read_text("en")["kinds"]


def phrases_of(kind: str, language: str, *keys: str) -> list[str]:
    """Its names, abbreviations or needs."""
    entry = read_text(language)["kinds"].get(kind, {})
    return [phrase for key in keys for phrase in entry.get(key, ())]


def kinds_called(phrase: str, language: str) -> frozenset[str]:
    return _kinds_by_phrase(language).get(name_key(bare(phrase)), frozenset())


@cache
def _kinds_by_phrase(language: str) -> dict[str, frozenset[str]]:
    found: dict[str, frozenset[str]] = {}
    for kind in kind_facts():
        for key in (name_key(bare(each)) for each in phrases_of(kind, language, "names", "short", "needs")):
            found[key] = found.get(key, frozenset()) | {kind}
    return found


@cache
def all_names(language: str) -> list[tuple[str, str]]:
    """Each kind with each of its names."""
    return [(kind, bare(name)) for kind in kind_facts() for name in phrases_of(kind, language, "names", "short")]


@cache
def ending_alike(name: str, language: str) -> list[tuple[str, str]]:
    return [(kind, other) for kind, other in all_names(language) if other.split()[-1:] == name.split()[-1:]]


def fold_of(phrase: str) -> int:
    return zlib.crc32(name_key(phrase).encode()) % FOLDS


def make_lexicons(languages: Sequence[str], encoder: SentenceEncoder, is_word: Callable[[str], bool]) -> list[Lexicon]:
    """One that lacks each fold of the catalogue, so that the linker learns to go by meaning, and then the whole."""
    rng, facts = random.Random(0), kind_facts()
    kinds = [*_SPECIAL_KINDS, *facts]
    english, patterns = read_text("en"), [Patterns(language, rng) for language in languages]
    people = english["first_names"] + english["surnames"]
    catalogued = [
        (bare(phrase), language, number, key == "needs")
        for language in languages
        for number, kind in enumerate(kinds)
        for key in ("names", "short", "needs")
        for phrase in phrases_of(kind, language, key)
    ]
    catalogued += [
        (plain(each.expand(room)), each.language, 2, False) for each in patterns for room in each.lists["any_room"]
    ]
    others = [(rng.choice(patterns).say("owned", owner=name), 0) for name in people + people]
    others += [(name, 1) for name in english["proper_names"] + english["nicknames"]]
    catalogue = Catalogue(
        kinds=kinds,
        kinds_by_phrase={},
        also=[[kinds.index(other) for other in facts.get(kind, {}).get("also", ())] for kind in kinds],
        any_will_do=[number for number, kind in enumerate(kinds) if facts.get(kind, {}).get("any_will_do")],
        things=[number for number, kind in enumerate(kinds) if facts.get(kind, {}).get("is_thing")],
        articles=sorted({term for each in patterns for word in each.lists["articles"] for term in terms(word)}),
        word_weights=_word_weights(patterns, [phrase for phrase, *_ in catalogued]),
        real_words=sorted(
            {
                stem(term)
                for text in [*people, *english["proper_names"], *(each[0] for each in catalogued)]
                for term in terms(text)
            }
        ),
    )
    reading = Lexicon(catalogue, np.zeros((1, 1), np.float32), encoder, is_word)
    named = [
        (reading.name(text, language), kind, is_need, fold_of(text)) for text, language, kind, is_need in catalogued
    ]
    named += [(reading.name(text), kind, True, fold_of(text)) for text, kind in others]
    reading.embed(name.wording.gist for name, *_ in named)
    lexicons = []
    for fold in range(FOLDS + 1):
        lost_kinds = {kind for kind in range(3, len(kinds)) if fold < FOLDS and rng.random() < _HIDDEN_KINDS}
        kept = [(name, kind, is_need) for name, kind, is_need, its in named if kind not in lost_kinds and its != fold]
        by_phrase: dict[str, set[int]] = {}
        for name, kind, is_need in kept:
            if not is_need and name.wording.stems and not name.codes:
                by_phrase.setdefault("".join(name.wording.stems), set()).add(kind)
        embeddings = torch.tensor(np.array([reading.embeddings[name.wording.gist] for name, *_ in kept]))
        classifier = _fit_classifier(embeddings, torch.tensor([kind for _, kind, _ in kept]), len(kinds))
        its_catalogue = replace(catalogue, kinds_by_phrase={key: sorted(each) for key, each in by_phrase.items()})
        lexicons.append(Lexicon(its_catalogue, classifier.half().float().numpy(), encoder, is_word))
        lexicons[-1].embeddings = reading.embeddings
    return lexicons


def _word_weights(patterns: Sequence[Patterns], phrases: Sequence[str]) -> dict[str, float]:
    """A word tells little if the patterns put it round any name, or if many kinds' phrases have it."""
    counts = Counter(stem(term) for phrase in phrases for term in set(terms(phrase)))
    weights = {word: max(0.25, 1 - math.log(count / 8) / 4) for word, count in counts.items() if count > 8}
    for each in patterns:
        framing = [each.say(key, name="", owner="", code="") for key in ("room", "owned", "called") for _ in range(200)]
        titles = [title for forms in each.lists["titles"] for title in forms]
        light = {stem(term) for text in [*framing, *titles, *each.lists["articles"]] for term in terms(text)}
        weights |= dict.fromkeys(light, 0.15)
    return {word: round(weight, 2) for word, weight in sorted(weights.items()) if len(word) > 1 or not word.isascii()}


def _fit_classifier(embeddings: torch.Tensor, kinds: torch.Tensor, kind_count: int) -> torch.Tensor:
    """A softmax regression that starts from each kind's mean, and is held near it."""
    generator = torch.Generator().manual_seed(0)
    sums = torch.zeros(kind_count, embeddings.shape[1]).index_add(0, kinds, embeddings - embeddings.mean(0))
    start = _SHARPNESS * functional.normalize(sums).T
    change = torch.zeros_like(start, requires_grad=True)
    bias = (-embeddings.mean(0) @ start).requires_grad_()
    optimiser = torch.optim.AdamW([change], 0.02, weight_decay=0.4)
    optimiser.add_param_group({"params": [bias], "weight_decay": 0})
    for _ in range(_STEPS):
        batch = torch.randint(len(kinds), (_BATCH,), generator=generator)
        noisy = embeddings[batch] + 0.03 * torch.randn(_BATCH, embeddings.shape[1], generator=generator)
        optimiser.zero_grad()
        functional.cross_entropy(noisy @ (start + change) + bias, kinds[batch]).backward()
        optimiser.step()
    return torch.cat([start + change, bias[None]]).detach()
