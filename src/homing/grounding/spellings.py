"""Spotting a site's names in a request, as a hint to the reader that "Lost and Found" is one place."""

from collections.abc import Iterable, Sequence

from rapidfuzz import process
from rapidfuzz.distance import OSA

from homing.language.text import spaced, stem, terms

_OTHER, _BEGINS_A_NAME, _IN_A_NAME, _WORD_OF_A_NAME = range(MARKS := 4)
_MOST_WORDS_IN_A_NAME, _LEAST_LETTERS_TO_MISSPELL = 8, 6
_SMALL_WORDS = frozenset({"the", "and", "for"})


class Spellings:
    def __init__(self, names: Iterable[str] = ()) -> None:
        spelt = {terms(spaced(name)) for name in names}
        self.wholes = {"".join(each) for each in spelt}
        self.wholes |= {"".join(term for term in each if len(term) > 1 and not term.isdigit()) for each in spelt}
        self.words = {stem(term) for each in spelt for term in each if len(term) > 2 and term not in _SMALL_WORDS}
        self._long_words = [
            word for word in self.words if len(word) >= _LEAST_LETTERS_TO_MISSPELL - 1 and word.isalpha()
        ]

    def has_word(self, word: str) -> bool:
        word = stem(word)
        if word in self.words or len(word) < _LEAST_LETTERS_TO_MISSPELL:
            return word in self.words
        return process.extractOne(word, self._long_words, scorer=OSA.distance, score_cutoff=1) is not None


def marks_of_names(words: Sequence[str], names: Sequence[Spellings]) -> list[int]:
    """One of MARKS for each word."""
    spelt = list(map(terms, words))
    is_possessive = [each == ("s",) and not before for before, each in zip([("",), *spelt], spelt, strict=False)]
    parts = ["" if drop else "".join(each) for each, drop in zip(spelt, is_possessive, strict=True)]
    marks = [
        _WORD_OF_A_NAME if any(each.has_word(term) for each in names for term in word) else _OTHER for word in spelt
    ]
    at = 0
    while at < len(parts):
        ends = range(min(at + _MOST_WORDS_IN_A_NAME, len(parts)), at, -1) if parts[at] else ()
        spans = ((end, "".join(parts[at:end])) for end in ends if parts[end - 1])
        if end := next((end for end, span in spans if any(span in each.wholes for each in names)), 0):
            marks[at:end] = [_BEGINS_A_NAME] + [_IN_A_NAME] * (end - at - 1)
        at = max(end, at + 1)
    return marks
