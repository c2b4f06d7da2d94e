"""Groups symbols into clauses, one for each thing to do, and puts them in the order of flight."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NoReturn

from homing.flight.commands import symbols
from homing.flight.commands.refusal import CommandRefusedError
from homing.flight.commands.tokens import Token, text_of

_SOFT_LINKS = {",", "AND"}
_MANNERS = symbols.PACES | {"MOVE", "DELAY", "TIME", "HERE", "THERE", "STRAIGHT"}


@dataclass
class Clause:
    links: set[str] = field(default_factory=set)
    """What joins it to the clause that was said before it."""
    tokens: list[Token] = field(default_factory=list)
    is_simultaneous: bool = False

    @property
    def kinds(self) -> set[str]:
        return {token.kind for token in self.tokens}

    @property
    def text(self) -> str:
        return text_of(self.tokens)

    def has(self, *kinds: str) -> bool:
        return not self.kinds.isdisjoint(kinds)

    def token(self, *kinds: str) -> Token | None:
        """The one token of these kinds. Saying the same thing twice is fine; saying two things is not."""
        found = {(token.kind, token.values): token for token in self.tokens if token.kind in kinds}
        if len(found) > 1:
            self.refuse("it gives two values for one thing")
        return next(iter(found.values()), None)

    def amount(self, *kinds: str) -> float | None:
        """The one value of these kinds, which must be positive."""
        token = self.token(*kinds)
        if token and not token.values[0] > 0:
            self.refuse(f"{token.text!r} must be more than zero")
        return token.values[0] if token else None

    def refuse(self, reason: str) -> NoReturn:
        raise CommandRefusedError(self.text, reason)


def find_clauses(tokens: list[Token]) -> list[Clause]:
    return _in_flight_order(_without_echoes(_join(_cut(tokens))))


def _cut(tokens: list[Token]) -> list[Clause]:
    """Cut at every link, and, since speech has no commas, at every new verb."""
    fragments = [Clause()]
    for token in tokens:
        is_link = token.kind in symbols.LINKS
        if fragments[-1].tokens and (is_link or _starts_anew(token.kind, fragments[-1].kinds)):
            fragments.append(Clause(set() if is_link else {","}))
        if is_link:
            fragments[-1].links.add(token.kind)
        else:
            fragments[-1].tokens.append(token)
    if fragments[-1].links & {"BEFORE", "AFTER", "WHILE"}:
        raise CommandRefusedError(text_of(tokens), "it breaks off")
    return [fragment for fragment in fragments if fragment.tokens]


def _starts_anew(kind: str, kinds: set[str]) -> bool:
    family = next((family for family in symbols.VERB_FAMILIES if kind in family), frozenset())
    if (not family and kind != "MOVE") or kind == "STILL" or (kinds & family and family != symbols.TRAVELS):
        return False
    return bool(kinds & (symbols.VERBS | symbols.DESTINATIONS))


def _join(fragments: list[Clause]) -> list[Clause]:
    clauses: list[Clause] = []
    for fragment in fragments:
        if clauses and _belongs_to(clauses[-1], fragment):
            clauses[-1].tokens += [Token("AND"), *fragment.tokens]
            clauses[-1].is_simultaneous |= "WHILE" in fragment.links | clauses[-1].links
        else:
            clauses.append(_completed(fragment, clauses[-1]) if clauses else fragment)
    return clauses


def _belongs_to(clause: Clause, fragment: Clause) -> bool:
    if "WHILE" in fragment.links and "then" not in fragment.links:
        return True
    if "WHILE" in clause.links and not clause.is_simultaneous and fragment.links <= _SOFT_LINKS:
        return True  # "while climbing, go left"
    if fragment.links & {"then", "BEFORE", "AFTER", "EARLIER"}:
        return False
    if clause.kinds <= _MANNERS:
        return True
    if fragment.has(*symbols.VERBS - {"AROUND", "LAP", "STILL"}):
        return _repeats_the_verb(clause, fragment)
    if fragment.has("AROUND", "LAP", "STILL"):
        family = symbols.HOLDS if fragment.has("STILL") else symbols.ROUNDS | symbols.SHAPES
        return clause.has(*family) and not _clashes(clause, fragment)
    is_travel = not clause.has(*symbols.VERBS - {"BACK_UP"})
    if fragment.has(*symbols.DIRECTIONS):
        if not is_travel:
            is_side = fragment.kinds <= {"LEFT", "RIGHT"} and not clause.has(*symbols.SIDEWAYS, "WINDING")
            return is_side and clause.has(*symbols.TURNS, *symbols.ROUNDS) and "AND" not in fragment.links
        lacks_direction = not clause.has(*symbols.DESTINATIONS, "BACK_UP", "STRAIGHT") and not fragment.has("LENGTH")
        is_second_leg = "AND" in fragment.links and not fragment.has("MOVE", "UNDO", *symbols.HEIGHTS)
        if _restates(clause, fragment) and not clause.has("LENGTH", "SMALL", *symbols.HEIGHTS):
            return True
        return lacks_direction or (is_second_leg and not clause.has(*symbols.ANCHORS, "BACK_UP"))
    if fragment.has("MOVE") and fragment.has("LENGTH", "STRAIGHT", "GROUND", *symbols.DESTINATIONS):
        return is_travel and clause.has(*symbols.DIRECTIONS) and not clause.has("LENGTH", *symbols.HEIGHTS)
    if fragment.has(*symbols.ANCHORS) and clause.has(*symbols.DESTINATIONS):
        return False
    return not ("AND" in fragment.links and _clashes(clause, fragment))


def _repeats_the_verb(clause: Clause, fragment: Clause) -> bool:
    """As in "stop and hover for 5 s", which is one hold."""
    both_stop = any(clause.has(*family) and fragment.has(*family) for family in (symbols.HOLDS, {"LAND"}))
    is_same = both_stop or _restates(clause, fragment)
    return is_same and not _clashes(clause, fragment) and not fragment.has(*symbols.DESTINATIONS)


def _restates(clause: Clause, fragment: Clause) -> bool:
    """Whether the fragment says the same again, now with a number: "go back, go back 2 m", "orbit, two orbits"."""
    essence = fragment.kinds & (symbols.VERBS | symbols.DIRECTIONS)
    has_number = fragment.has("LENGTH", "COUNT", "ANGLE", "RADIUS", *symbols.HEIGHTS)
    is_echo = {part for part in _gist(fragment) if part[0] in essence} <= _gist(clause)
    return fragment.links == {","} and has_number and is_echo


def _clashes(clause: Clause, fragment: Clause) -> bool:
    return clause.has(*(token.kind for token in fragment.tokens if token.values))


def _completed(fragment: Clause, before: Clause) -> Clause:
    """Fill in what is left unsaid the second time: "circle clockwise, then anticlockwise", "turn left, then right"."""
    borrowed: Collection[str] = ()
    if before.has(*symbols.TURNS) and fragment.kinds <= {"LEFT", "RIGHT", "WINDING", "BACK", "ANGLE", "PACE"}:
        borrowed = {"TURN"} if fragment.kinds != {"BACK"} else ()
    elif before.has(*symbols.ROUNDS) and fragment.has("WINDING", "OPPOSITE", "COUNT", "RADIUS"):
        is_elliptical = not fragment.has(*symbols.VERBS - {"LAP", "AROUND"}, *symbols.DESTINATIONS)
        borrowed = symbols.ROUNDS | symbols.ANCHORS | {"RADIUS", "SPEED"} if is_elliptical else ()
    kept = [token for token in before.tokens if token.kind in borrowed and not fragment.has(token.kind)]
    return Clause(fragment.links, kept + fragment.tokens)


def _without_echoes(clauses: list[Clause]) -> list[Clause]:
    """In "climb 2 m, and once you have climbed, land", the climb is flown once."""
    kept: list[Clause] = []
    for clause in clauses:
        # An opening "after" looks back one clause; in "climb, then land after climbing" it looks back two.
        earlier = kept[-1:] if len(clause.links) > 1 else kept[-2:-1]
        if "AFTER" not in clause.links or not any(_gist(clause) <= _gist(other) for other in earlier):
            kept.append(clause)
    return kept


def _gist(clause: Clause) -> set[tuple[str, tuple[float, ...]]]:
    tokens = (token for token in clause.tokens if token.kind not in ("MOVE", "TO", "AND"))
    return {("HEIGHT" if token.kind == "AT" else token.kind, token.values) for token in tokens}


def _in_flight_order(clauses: list[Clause]) -> list[Clause]:
    ordered: list[Clause] = []
    index = 0
    while index < len(clauses):
        clause = clauses[index]
        opens = bool(clause.links & {".", "then", "AND"})
        end = index + 1
        if "EARLIER" in clause.links and ordered:
            if len(ordered) > 1:
                clause.refuse("it is not clear which step it comes before, so say the steps in order")
            end = _end_of_run(clauses, index, _SOFT_LINKS)
            ordered[:0] = clauses[index:end]
        elif "BEFORE" in clause.links and opens:
            # Nothing follows a landing, so the rest of the sentence comes before it.
            end = _end_of_run(
                clauses, index, _SOFT_LINKS | ({"then", "EARLIER"} if clause.has("LAND") else {"EARLIER"})
            )
            if end == index + 1 or clauses[index + 1].links == {"AND"}:
                clause.refuse("it is not clear what comes before it, so say the steps in order")
            ordered += [*clauses[index + 1 : end], clause]
        elif clause.links & {"BEFORE", "AFTER"} and not opens:
            if "," in clause.links and _end_of_run(clauses, index, {","}) > end:
                clause.refuse("it is not clear which step it goes with, so say the steps in order")
            if "AFTER" in clause.links:
                end = _end_of_run(clauses, index, {"AND"})
                ordered[-1:-1] = clauses[index:end]
            else:
                ordered.append(clause)
        else:
            ordered.append(clause)
        index = end
    return ordered


def _end_of_run(clauses: list[Clause], index: int, links: set[str]) -> int:
    """The index past the clauses that follow this one with no other links than these."""
    return next((end for end in range(index + 1, len(clauses)) if not clauses[end].links <= links), len(clauses))
