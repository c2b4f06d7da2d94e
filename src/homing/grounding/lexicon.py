"""What is known of names in general: which kind of place or thing they stand for, and which of their words tell."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from homing.language.codes import Code, in_digits, words_and_codes
from homing.language.encoder import SentenceEncoder
from homing.language.text import sound, spaced, stem

Floats = NDArray[np.float32]
PERSON, PROPER_NAME, ANY_ROOM = range(3)
"""The first three kinds."""
_MOST_WORDS_IN_A_KIND = 6
_UNSAID_IN_INITIALS = frozenset({"and", "of", "for", "de", "du", "di", "y", "et", "und"})
_MEANINGS_KEPT = 200_000
_NOT_OF_THE_GIST = re.compile(r"^\s*(?:the|an?) |[a-z]{0,2}[-.#]?\d[\d.\-/]*[a-z]?(?![a-z])|[()\[\]#]")


@dataclass(frozen=True)
class Catalogue:
    """The part of a grounding model that is looked up."""

    kinds: list[str]
    kinds_by_phrase: dict[str, list[int]]
    """By a phrase's stems, run together."""
    also: list[list[int]]
    """For each kind, those that will do in its stead."""
    any_will_do: list[int]
    things: list[int]
    articles: list[str]
    word_weights: dict[str, float]
    """Below 1 for stems that tell little, such as "room"."""
    real_words: list[str]


@dataclass(frozen=True, eq=False)
class Wording:
    """A name's words without its identifiers. "Ward 4A" and "Ward 4B" share one."""

    gist: str
    """What the encoder is given."""
    stems: tuple[str, ...]
    weights: tuple[float, ...]
    are_real: tuple[bool, ...]
    word_kinds: tuple[frozenset[int], ...]
    """For each word, the kinds of the longest catalogued phrase that it is in."""
    kinds: frozenset[int]
    """Those of the whole, if it is catalogued."""
    joined: str
    sound: str
    initials: dict[str, range]
    """Of each run of its words, and which words those are."""


@dataclass(frozen=True)
class Name:
    wording: Wording
    codes: tuple[Code, ...]


class Lexicon:
    def __init__(
        self, catalogue: Catalogue, classifier: Floats, encoder: SentenceEncoder, is_word: Callable[[str], bool]
    ) -> None:
        """`classifier` is [width + 1, kind], its biases last. `is_word` knows words that the catalogue does not."""
        self.catalogue, self.classifier, self.encoder, self._is_word = catalogue, classifier, encoder, is_word
        count = len(catalogue.kinds)
        self.also = np.zeros((count, count), np.float32)
        for kind, others in enumerate(catalogue.also):
            self.also[kind, others] = 1
        self.traits = np.zeros((count, 5), np.float32)
        """For each kind: whether it is a person, a proper name, any room, a thing, and one of which any will do."""
        for trait, kinds in enumerate([[PERSON], [PROPER_NAME], [ANY_ROOM], catalogue.things, catalogue.any_will_do]):
            self.traits[kinds, trait] = 1
        self._articles, self._real_words = frozenset(catalogue.articles), frozenset(catalogue.real_words)
        self.embeddings: dict[str, Floats] = {}
        self.name = lru_cache(2**17)(self._name)
        self._wording = lru_cache(2**17)(self._read_wording)

    def meanings(self, wordings: Sequence[Wording]) -> tuple[Floats, Floats]:
        """Embeddings [wording, width], and how well each wording fits each kind, from 0 to 1."""
        self.embed(each.gist for each in wordings)
        embeddings = np.array([self.embeddings[each.gist] for each in wordings], np.float32)
        embeddings = embeddings.reshape(len(wordings), len(self.classifier) - 1)
        logits = embeddings @ self.classifier[:-1] + self.classifier[-1]
        fits = np.exp(logits - logits.max(1, keepdims=True))
        fits /= fits.sum(1, keepdims=True)
        for row, each in zip(fits, wordings, strict=True):
            if each.kinds:
                row[:] = 0
                row[list(each.kinds)] = 1
        return embeddings, fits

    def embed(self, gists: Iterable[str]) -> None:
        if len(self.embeddings) > _MEANINGS_KEPT:
            self.embeddings.clear()
        if new := [gist for gist in dict.fromkeys(gists) if gist not in self.embeddings]:
            self.embeddings.update(zip(new, self.encoder.embed(new).numpy(), strict=True))

    def _name(self, text: str, language: str = "en") -> Name:
        text = spaced(text)
        words, codes = words_and_codes(text, language)
        gist = " ".join(_NOT_OF_THE_GIST.sub(" ", in_digits(text, language).lower()).split()).strip(" ,.-")
        telling = tuple(word for word in words[:-1] if word not in self._articles) + words[-1:]
        return Name(self._wording(gist or "room", telling), codes)

    def _read_wording(self, gist: str, words: tuple[str, ...]) -> Wording:
        stems, by_phrase = tuple(map(stem, words)), self.catalogue.kinds_by_phrase
        weights = tuple(self.catalogue.word_weights.get(each, 1.0) for each in stems)
        word_kinds: list[frozenset[int]] = [frozenset()] * len(stems)
        for length in range(1, min(len(stems), _MOST_WORDS_IN_A_KIND) + 1):
            for at in range(len(stems) - length + 1):
                if kinds := by_phrase.get("".join(stems[at : at + length])):
                    word_kinds[at : at + length] = [frozenset(kinds)] * length
        heavy = [at for at, word in enumerate(words) if word not in _UNSAID_IN_INITIALS]
        runs = [heavy[at : at + length] for length in range(2, 6) for at in range(min(len(heavy), 8) - length + 1)]
        initials = {stem("".join(words[at][0] for at in run)): range(run[0], run[-1] + 1) for run in runs}
        return Wording(
            gist,
            stems,
            weights,
            tuple(stem(word) in self._real_words or self._is_word(word) for word in words),
            tuple(word_kinds),
            frozenset(by_phrase.get("".join(stems), ())),
            stem("".join(words)),
            sound("".join(words)),
            initials,
        )
