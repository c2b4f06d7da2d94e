"""Every reading of a command: Lark's Earley parser finds them all, and those that mean nothing are dropped."""

from collections.abc import Iterator
from itertools import groupby, product

from lark import UnexpectedInput
from lark.parsers.earley_forest import ForestNode, ForestVisitor, PackedNode, SymbolNode, TokenNode

from homing.flight.commands.forest import TOO_AMBIGUOUS, parse_forest
from homing.flight.commands.phrase import Phrase
from homing.flight.commands.refusal import CommandRefusedError
from homing.flight.commands.sense import meaning_of
from homing.flight.commands.words import LINKS, Word, read_words, text_of

MOST_CHARACTERS = 1000
MOST_UNBROKEN_WORDS = 80
MOST_READINGS = 64
MOST_DERIVATIONS = 20_000
_NOT_METRES = "it may not be in metres, so give its unit"

Parts = tuple[Phrase | float, ...]


def find_readings(text: str) -> list[list[Phrase]]:
    """The steps of each reading, in the order of flight. There is at least one reading, or a refusal."""
    if len(text) > MOST_CHARACTERS:
        raise CommandRefusedError(text, f"a command may have at most {MOST_CHARACTERS} characters")
    words = read_words(text)
    if any(len(list(run)) > MOST_UNBROKEN_WORDS for _, run in groupby(words, lambda word: word.symbol in LINKS)):
        raise CommandRefusedError(text, TOO_AMBIGUOUS)
    try:
        forest = parse_forest(words)
    except UnexpectedInput as error:
        raise CommandRefusedError(text, _why_unparsed(words, error)) from None
    reader = _ForestReader(words)
    reader.visit(forest)
    if not (meanings := reader.meanings(forest)):
        raise reader.likeliest_refusal()
    return [command.phrases for (command,) in meanings if isinstance(command, Phrase)]


def _why_unparsed(words: list[Word], error: UnexpectedInput) -> str:
    place = error.pos_in_stream
    if place is None or place < 0:
        return "it breaks off before it says all that a step needs"
    if place and (words[place - 1].symbol, words[place].symbol) == ("hold", "ing"):
        return "it is negated, so say only what to do"
    said = next(word.text for word in words[place:] if word.text)
    before = f"after {text_of(words[max(place - 4, 0) : place])!r}" if place else "at the start"
    return f"{said!r} was not understood {before}"


class _ForestReader(ForestVisitor):
    """Works out each node of the shared forest once, so the work does not grow with the number of parse trees."""

    def __init__(self, words: list[Word]) -> None:
        super().__init__(single_visit=True)
        self._words = words
        self._is_metric = all(word.value == 1 for word in words if word.symbol == "LENGTH_UNIT")
        self._known: dict[int, list[Parts]] = {}
        self._refusals: list[tuple[SymbolNode, CommandRefusedError]] = []
        self._words_read = self._derivations = 0

    def visit_symbol_node_in(self, node: SymbolNode) -> list[PackedNode]:
        return node.children

    def visit_packed_node_in(self, node: PackedNode) -> list[ForestNode]:
        return node.children

    def visit_symbol_node_out(self, node: SymbolNode) -> None:
        self._known[id(node)] = found = list(dict.fromkeys(self._derive(node)))
        if len(found) > MOST_READINGS or self._derivations > MOST_DERIVATIONS:
            raise CommandRefusedError(text_of(self._words), TOO_AMBIGUOUS)

    def meanings(self, node: ForestNode | None) -> list[Parts]:
        if isinstance(node, TokenNode):
            return [() if node.token.value is None else (node.token.value,)]
        return [()] if node is None else self._known[id(node)]

    def _derive(self, node: SymbolNode) -> Iterator[Parts]:
        text = text_of(self._words[node.start : node.end])
        for packed in node.children:
            rule = packed.rule
            name = str(rule.alias or rule.origin.name)
            hands_on = node.is_intermediate or name.startswith("_") or (rule.options.expand1 and not rule.alias)
            for left, right in product(self.meanings(packed.left), self.meanings(packed.right)):
                parts = left + right
                self._derivations += 1
                try:
                    if name == "bare" and not self._is_metric:
                        raise CommandRefusedError(text, _NOT_METRES)
                    yield parts if hands_on else (meaning_of(Phrase(name, parts, text)),)
                except CommandRefusedError as refusal:
                    self._refusals.append((node, refusal))
                else:
                    if name == "joined" and node.start == 0 and node.end < len(self._words):
                        self._words_read = max(self._words_read, node.end)

    def likeliest_refusal(self) -> CommandRefusedError:
        """The fault of the longest phrase that goes past the last good step."""

        def likelihood(node: SymbolNode, refusal: CommandRefusedError) -> tuple[bool, bool, int]:
            lacks_unit = refusal.reason == _NOT_METRES and all(
                word.value is None for word in self._words[node.end :][:1]
            )
            return node.end > self._words_read, lacks_unit, node.end - node.start

        return max(self._refusals, key=lambda one: likelihood(*one))[1]
