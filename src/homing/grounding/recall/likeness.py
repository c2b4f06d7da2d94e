"""How alike requests are, by their meaning and by their words."""

import zlib
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_array

from homing.language.text import name_key

_TERMS = 1 << 16
_PAIR_WEIGHT = 0.5
_UNSEEN_TEXTS = 10
"""Added to the count of texts, so that a word is not thought common because a site's only two requests have it."""


class Wording(NamedTuple):
    """A request's text, ready to be compared."""

    embedding: NDArray[np.float32]
    terms: NDArray[np.int32]
    """Hashes of its words and, from `_TERMS` up, of its pairs of words."""
    word_count: int

    @classmethod
    def of(cls, text: str, embedding: NDArray[np.floating]) -> "Wording":
        """Read a text, given its sentence embedding."""
        words = [zlib.crc32(word) for word in name_key(text).encode().split()]
        terms = {word % _TERMS for word in words}
        terms.update(_TERMS + (one * 31 + other) % _TERMS for one, other in pairwise(words))
        return cls(embedding.astype(np.float32), np.fromiter(terms, np.int32), len(words))


class Wordings:
    """Many texts, as unit vectors: sentence embeddings, and TF-IDF over words and pairs of words."""

    def __init__(self, wordings: Sequence[Wording], weighed_as: "Wordings | None" = None) -> None:
        """A term weighs more the fewer of these texts hold it or, with `weighed_as`, the fewer of those."""
        embeddings, terms, word_counts = zip(*wordings, strict=True)
        self.embeddings, self.word_counts = np.array(embeddings), np.array(word_counts)
        columns, sizes = np.concatenate(terms), np.fromiter(map(len, terms), np.int32)
        self._term_weights: NDArray[np.float32] = (
            weighed_as._term_weights if weighed_as else _inverse_frequencies(columns, len(sizes))
        )
        weights, rows = self._term_weights[columns], np.repeat(np.arange(len(sizes)), sizes)
        weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
        row_starts = np.concatenate([[0], sizes.cumsum()], dtype=np.int32)
        self._terms = csr_array((weights, columns, row_starts), (len(sizes), 2 * _TERMS))

    def cosines(self, others: "Wordings") -> NDArray[np.float32]:
        """The likeness of meaning and of words, [kind, text of the others, text of these]."""
        by_words = (self._terms @ others._terms.T).T.toarray()
        return np.stack([_times_transposed(others.embeddings, self.embeddings), by_words])

    def cosines_among(self, rows: NDArray[np.int64]) -> NDArray[np.float32]:
        """For groups of these texts, [group, member], the likenesses within each: [kind, group, member, member]."""
        distinct, inverse = np.unique(rows, return_inverse=True)
        embeddings, terms, inverse = self.embeddings[distinct], self._terms[distinct], inverse.reshape(rows.shape)
        cosines = np.stack([_times_transposed(embeddings, embeddings), (terms @ terms.T).toarray()])
        return cosines[:, inverse[:, :, None], inverse[:, None, :]]


def _inverse_frequencies(terms: NDArray[np.int32], text_count: int) -> NDArray[np.float32]:
    holders = np.bincount(terms, minlength=2 * _TERMS).astype(np.float32)
    weights = np.log((text_count + _UNSEEN_TEXTS) / (holders + 1))
    weights[_TERMS:] *= _PAIR_WEIGHT
    return weights


def _times_transposed(one: NDArray[np.float32], other: NDArray[np.float32]) -> NDArray[np.float32]:
    """By PyTorch, as NumPy's threads would fight with its own."""
    return (torch.from_numpy(one) @ torch.from_numpy(other).T).numpy()
