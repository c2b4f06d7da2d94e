"""How people write, say and mistype identifiers and words."""

import random
import re
import string

from homing.grounding.training.patterns import Patterns
from homing.language.codes import LETTER_SOUNDS, SOUNDS_LIKE

_GROUP = re.compile(r"\d+|[A-Za-z]+|[.\-]")
_KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_SAME_SOUNDS = [
    *[
        ("ph", "f"),
        ("y\\b", "ee"),
        ("c(?=[eiy])", "s"),
        ("c(?=[aou])", "k"),
        ("oar", "ore"),
        ("ea", "ee"),
        ("\\bx", "ex"),
    ],
    *[
        ("ee", "ea"),
        ("ai", "ay"),
        ("o", "a"),
        ("i", "e"),
        ("er\\b", "a"),
        ("ou", "ow"),
        ("ui", "wee"),
        ("s(?=[aeiou])", "z"),
    ],
]
CODE_SCHEMES = (
    *("{floor}{number:02}",) * 4,
    *("{floor}.{number:02}",) * 2,
    *("{wing}-{floor}{number:02}", "{wing}{floor}{number:02}", "{wing}{floor}.{number:02}", "{floor}{wing}{number:02}"),
    *(
        "{floor}{number:03}",
        "{floor:02}.{block:02}.{number:03}",
        "{floor}-{number}",
        "{wing}{number}",
        "{wing}.{number:02}",
        "{number}",
    ),
    *("{floor}{number:02}{letter}", "{wing}{letter} {floor}{number:02}", "{wing}{floor}{block}{number:02}"),
)


def as_said(code: str, patterns: Patterns, rng: random.Random, *, misheard: bool = False) -> str:
    """The same identifier: as written, run together, spoken, or misheard by speech-to-text."""
    manner, groups = 1 if misheard else rng.random(), _GROUP.findall(code)
    if manner < 0.45:
        return code
    if manner < 0.6:
        return rng.choice(["", " ", "-"]).join(group for group in groups if group.isalnum())
    words = []
    for group in groups:
        if group.isdigit():
            words += [_number(chunk, patterns, rng) for chunk in _chunks(group, patterns.language, rng)]
        elif group.isalpha():
            words += list(group)
        elif rng.random() < 0.6:
            words.append(patterns.pick("point" if group == "." else "dash"))
    if patterns.language == "en" and manner > 0.8:
        spoken = dict(zip(patterns.lists["numbers"], string.digits, strict=False))
        sounds = {meant: word for word, meant in rng.sample(sorted(SOUNDS_LIKE.items()), len(SOUNDS_LIKE))}
        words = [sounds.get(spoken.get(word, word.lower()), word) if rng.random() < 0.6 else word for word in words]
    return patterns.pick("space").join(words)


def other_code(code: str, rng: random.Random) -> str:
    """One that is easily taken for it."""
    characters, at = list(code), rng.choice([at for at, each in enumerate(code) if each.isalnum()])
    manner = rng.random()
    if manner < 0.2:
        return "".join(reversed(_GROUP.findall(code)))
    if manner < 0.4 and code[at].isdigit():
        characters.insert(at, rng.choice("123456789"))
    else:
        characters[at] = rng.choice(string.digits if code[at].isdigit() else "ABCDEFG")
    return "".join(characters)


def mistyped(word: str, rng: random.Random) -> str:
    at = rng.randrange(1, len(word) - 1)
    row = next((row for row in _KEY_ROWS if word[at] in row), "aeiou")
    beside = row[max(row.find(word[at]), 1) - 1 :][:3:2] if word[at] in row else row
    middles = [word[at + 1] + word[at], word[at + 1], word[at] * 2 + word[at + 1], rng.choice(beside) + word[at + 1]]
    middles += [rng.choice("aeiou") + word[at + 1]] if word[at] in "aeiou" else []
    return word[:at] + rng.choice(middles) + word[at + 2 :]


def misheard(name: str, rng: random.Random) -> str:
    """The same sounds in other letters and other words, as speech-to-text may give them."""
    for written, heard in rng.sample(_SAME_SOUNDS, 8):
        name = re.sub(written, heard, name, count=1)
    breaks = [match.start() for match in re.finditer(r"(?<=\w{3})[^aeiou\W][aeiou]\w", name)]
    at = rng.choice(breaks or [0])
    return f"{name[:at]} {name[at:]}".strip()


def spelt_out(initials: str, rng: random.Random) -> str:
    sounds = {meant: word for word, meant in (LETTER_SOUNDS | SOUNDS_LIKE).items() if rng.random() < 0.4}
    return rng.choice([" ", " ", "."]).join(sounds.get(letter, letter) for letter in initials.lower())


def other_surname(name: str, rng: random.Random) -> str:
    if (manner := rng.random()) < 0.3:
        return (
            name[:-2]
            if manner < 0.1 and len(name) > 5
            else name + rng.choice(["son", "ston", "ley", "man", "ini", "e"])
        )
    at = rng.randrange(len(name))
    letter = rng.choice("aeiou" if name[at].lower() in "aeiou" else "bdklmnprstv")
    return (name[:at] + letter + name[at + (rng.random() < 0.8) :]).capitalize()


def shortened(word: str, rng: random.Random) -> str:
    """As on a floor plan: "Conf", "Mtg"."""
    if len(word) < 7 or not word.isalpha():
        return "Rm" if word.lower() == "room" else word
    return word[: rng.randint(4, 5)] if rng.random() < 0.8 else (word[0] + re.sub("[aeiou]", "", word[1:]))[:4]


def _chunks(digits: str, language: str, rng: random.Random) -> list[str]:
    pairs = [digits[max(end - 2, 0) : end] for end in range(2 - len(digits) % 2, len(digits) + 1, 2)]
    is_whole = language == "en" and len(digits) == 3 and digits[0] != "0" and rng.random() < 0.25
    return [digits] if is_whole else list(digits) if rng.random() < 0.35 else pairs


def _number(digits: str, patterns: Patterns, rng: random.Random) -> str:
    value, numbers = int(digits), patterns.lists["numbers"]
    if rng.random() < 0.15:
        return digits
    if digits[0] == "0":
        return " ".join([patterns.pick("zero"), *(numbers[int(each)] for each in digits[1:])])
    if value < 20:
        return numbers[value]
    if value >= 100:
        rest = rng.choice([" ", " and "]) + _number(str(value % 100), patterns, rng) if value % 100 else ""
        return f"{numbers[value // 100]} hundred{rest}"
    tens = patterns.lists["tens"][value // 10 - 2]
    if value % 10 and patterns.language != "en":
        return digits
    return tens + (rng.choice(" -") + numbers[value % 10] if value % 10 else "")
