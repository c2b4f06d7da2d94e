"""How the words that were said stand to those of a name. These are measurements: the linker weighs them."""

from collections.abc import Sequence
from functools import lru_cache

from rapidfuzz.distance import OSA, LCSseq
from rapidfuzz.fuzz import ratio

from homing.grounding.lexicon import Wording
from homing.language.codes import Agreement, Code, agreement

_SAME, _SAME_KIND, _SWAPPED, _MISSPELT, _WITHIN, _INITIALS, _SHORTENED, _OTHER_WORD, _UNMATCHED = range(9)
"""What a word may have on the other side. `_OTHER_WORD` is a real word that is a letter or two away."""
WORD_FEATURES = 2 * (_UNMATCHED + 4) + 9
CODE_FEATURES = len(Agreement) + 3


def word_likeness(said: Wording, own: Wording) -> list[float]:
    pairs = [
        [_match(word, other, is_real) for other in own.stems]
        for word, is_real in zip(said.stems, said.are_real, strict=True)
    ]
    said_matches = [min(row, default=_UNMATCHED) for row in pairs]
    own_matches = [min((row[at] for row in pairs), default=_UNMATCHED) for at in range(len(own.stems))]
    _match_initials(said, own, said_matches, own_matches)
    _match_initials(own, said, own_matches, said_matches)
    shared = [word for word in said.stems if word in own.stems]
    return [
        *_coverage(said, own, said_matches),
        *_coverage(own, said, own_matches),
        bool(said.stems) and said.joined == own.joined,
        ratio(said.joined, own.joined) / 100,
        ratio(said.sound, own.sound) / 100,
        len(said.sound) > 2 and said.sound == own.sound,
        own.stems[-1:] == said.stems[-1:],
        any(word in said.stems for word in own.stems[-1:]),
        shared != [word for word in own.stems if word in shared],
        not said.kinds.isdisjoint(own.kinds),
        any(not kinds.isdisjoint(own.kinds) for kinds in said.word_kinds),
    ]


def covered_shares(likeness: Sequence[float]) -> tuple[float, float]:
    """From `word_likeness`: how much of what was said the name bears out, and how much of the name was said."""
    other_side = _UNMATCHED + 4
    return sum(likeness[:_SHORTENED]), sum(likeness[other_side : other_side + _SHORTENED])


def left_over(likeness: Sequence[float]) -> tuple[float, float]:
    """From `word_likeness`: the weight of the weightiest word that has no match, of those said and of the name's."""
    return likeness[_UNMATCHED + 1], likeness[2 * _UNMATCHED + 5]


def is_another_word(said: Wording, own: Wording, likeness: Sequence[float]) -> bool:
    """Whether it only looks like the name: a real word or surname of its own that does not even sound the same."""
    whole_words = (word for word, is_real in zip(own.stems, own.are_real, strict=True) if is_real and len(word) > 4)
    is_extended = likeness[_SHORTENED] > 0.2 and any(
        other.startswith(word) and other != word for word in whole_words for other in said.stems
    )
    return (likeness[_OTHER_WORD] > 0.2 or is_extended) and said.sound != own.sound


def code_likeness(said: Sequence[Code], own: Sequence[Code]) -> list[float]:
    features = [0.0] * len(Agreement)
    best = [max(agreement(code, other) for other in own) for code in said] if own else []
    if best:
        features[max(best)] = 1
    return [*features, bool(said) and not own, bool(own) and not said, Agreement.DIFFERENT in best]


def _match_initials(short: Wording, long: Wording, short_matches: list[int], long_matches: list[int]) -> None:
    for at, word in enumerate(short.stems):
        if short_matches[at] > _INITIALS and (spelt := long.initials.get(word)):
            short_matches[at] = _INITIALS
            for each in spelt:
                long_matches[each] = min(long_matches[each], _INITIALS)


def _coverage(wording: Wording, other: Wording, matches: list[int]) -> list[float]:
    """The share of the words' weight in each kind of match, and how much is left over."""
    other_kinds = frozenset[int]().union(*other.word_kinds)
    shares, left_over, has_odd_letter = [0.0] * (_UNMATCHED + 1), [0.0], False
    for word, weight, kinds, match in zip(wording.stems, wording.weights, wording.word_kinds, matches, strict=True):
        if match > _SAME and not kinds.isdisjoint(other_kinds):
            match = _SAME_KIND
        elif match > _WITHIN and len(word) > 3 and word in other.joined:
            match = _WITHIN
        shares[match] += weight
        if match >= _OTHER_WORD:
            left_over.append(weight)
            has_odd_letter |= len(word) <= 2 and word.isascii() and weight > 0.3
    total = sum(shares) or 1
    return [*(share / total for share in shares), max(left_over), min(sum(left_over), 4) / 2, has_odd_letter]


@lru_cache(2**18)
def _match(word: str, other: str, is_real: bool) -> int:
    if word == other:
        return _SAME
    short, long = sorted((word, other), key=len)
    slips = 0 if len(long) < 4 else 1 if len(long) < 8 else 2
    if len(short) > 2 and OSA.distance(word, other, score_cutoff=slips) <= slips:
        return _OTHER_WORD if is_real else _SWAPPED if set(word) == set(other) else _MISSPELT
    if len(short) > 3 and len(long) > len(short) + 2 and short in long and not long.startswith(short):
        return _WITHIN
    is_shortened = long.startswith(short) or (
        len(short) > 2 and short[0] == long[0] and set(short[1:]).isdisjoint("aeiou")
    )
    if len(short) > 1 and is_shortened and LCSseq.similarity(short, long) == len(short):
        return _SHORTENED
    return _UNMATCHED
