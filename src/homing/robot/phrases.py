"""The few fixed phrases of a dialogue. They need no model, so a halt never waits for one."""

import re

from homing.language.text import terms


def _any_of(phrases: str) -> re.Pattern[str]:
    spelt = sorted((" ".join(terms(phrase)) for phrase in phrases.split(",")), key=len, reverse=True)
    return re.compile(rf"(?<!\S)(?:{'|'.join(spelt)})(?!\S)")


_POLITENESS = (
    "please, thanks, thank you, robot, homing, hey, oh, um, uh, sorry, ok, okay, por favor, bitte, 请, ください"
)
_HALT = _any_of(
    "stop, halt, cancel, abort, freeze, wait, whoa, hold on, hold it, never mind, nevermind, forget it, don't move,"
    "stand still, stay, para, pare, alto, detente, cancela, stopp, anhalten, abbrechen, arrête, arrêtez, annule,"
    "ferma, fermati, annulla, 停, 停止, 停下, 取消, 止まれ, 止まって, ストップ, キャンセル"
)
_AROUND_A_HALT = _any_of(
    f"{_POLITENESS}, no, now, right, here, there, it, that, this, the, my, trip, errand, request, task, goal, all,"
    "everything, moving, driving, immediately, at once, emergency, just, can you, i said"
)
_CONTINUE = _any_of(
    "continue, resume, proceed, go on, carry on, go ahead, move on, keep going, you can go, done, loaded, ready,"
    "next stop, continúa, sigue, weiter, continuez, 继续, 続けて"
)
_AROUND_CONTINUE = _any_of(f"{_POLITENESS}, yes, now, all, it, it is, you can, i'm, we're")
_YES = _any_of(
    "yes, yeah, yep, yup, sure, correct, right, exactly, ok, okay, go ahead, do it,sí, ja, oui, sim, 是, 是的, 对, はい"
)
_NO = _any_of("no, nope, nah, neither, none, wrong, not that, not there, not here, nein, non, não, 不, 不是, いいえ")
_AROUND_YES_OR_NO = _any_of(f"{_POLITENESS}, that, that is, this is, it, is, the, one, of them, of those, place, room")
_ORDINALS = {
    0: _any_of("first, 1st, former"),
    1: _any_of("second, 2nd"),
    2: _any_of("third, 3rd"),
    3: _any_of("fourth, 4th"),
    -1: _any_of("last, latter"),
}
_AROUND_A_NAME = _any_of(
    f"{_POLITENESS}, yes, no, the, that, it, is, i mean, i meant, one, option, in, on, at, to, with"
)

_NOT_SO = (
    r"(?:no|nope|sorry|oops|actually|wait|(?:that['\u2019]?s )?(?:the )?wrong(?: \w+)?|not (?:t?here|that)(?: one)?)"
)
_CORRECTION = re.compile(
    rf"\W*(?:{_NOT_SO}\W+)*i (?:meant|mean|said)\b(?:\W+to say)?\W+(?!to (?:ask|tell))(?P<rest>\w.*)",
    re.IGNORECASE | re.DOTALL,
)
_OBJECTION = re.compile(r"\W*(?:no|nope)(?:\s*[,.!;:-]\W*|\s+(?=the\s))(?P<rest>\w.*)", re.IGNORECASE | re.DOTALL)
_NAMING = re.compile(
    r"\W*(?:please\W+)?(?:(?:remember|save|mark) (?:this(?: \w+)?|here|where (?:you|we) are) as"
    r"|(?:call|name) this (?:place|spot|location|room)(?: as)?)\W+(?:the )?(?P<name>\w.*)",
    re.IGNORECASE | re.DOTALL,
)
_SENTENCE_END = re.compile(r"[.!,;。]")


def is_halt(text: str) -> bool:
    """Whether it says nothing but "stop". "Stop at the pharmacy" says more."""
    return _says_only(text, _HALT, _AROUND_A_HALT)


def after_halt(text: str) -> str | None:
    """What follows an opening halt, as in "Stop! Go to the lab instead". It may be nothing. None without a halt."""
    opening, *rest = _SENTENCE_END.split(text, maxsplit=1)
    if is_halt(text):
        return ""
    return rest[0].strip() if rest and is_halt(opening) and terms(opening)[-1] != "wait" else None


def is_continue(text: str) -> bool:
    return _says_only(text, _CONTINUE, _AROUND_CONTINUE)


def is_yes(text: str) -> bool:
    return _says_only(text, _YES, _AROUND_YES_OR_NO)


def is_no(text: str) -> bool:
    return _says_only(text, _NO, _AROUND_YES_OR_NO)


def ordinal_in(text: str) -> int | None:
    """The index that "the second one" picks."""
    return next((index for index, words in _ORDINALS.items() if _says_only(text, words, _AROUND_A_NAME)), None)


def telling_terms(text: str) -> list[str]:
    """The words that are left of "it's the one with the fridge, please"."""
    return _AROUND_A_NAME.sub("", " ".join(terms(text))).split()


def correction_in(text: str) -> str | None:
    """The place's words in "No, I meant the pharmacy"."""
    return match["rest"] if (match := _CORRECTION.fullmatch(text)) else None


def objection_in(text: str) -> str | None:
    """What follows the "no" in "No, the pharmacy" or "No, go to the lab"."""
    return match["rest"] if (match := _OBJECTION.fullmatch(text)) else None


def name_given_in(text: str) -> str | None:
    """The name in "Remember this place as the mail room"."""
    match = _NAMING.fullmatch(text)
    return match and match["name"].rstrip(" .!\"'\n").removesuffix("please").rstrip(" ,\"'")


def _says_only(text: str, wanted: re.Pattern[str], allowed: re.Pattern[str]) -> bool:
    rest, count = wanted.subn("", " ".join(terms(text)))
    return count > 0 and not allowed.sub("", rest).strip()
