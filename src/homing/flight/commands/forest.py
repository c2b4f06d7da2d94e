"""Lark's Earley parser, which gives every parse of a command as one shared forest."""

from collections.abc import Iterator
from copy import copy
from functools import cache

from lark import Lark, Token
from lark.grammar import Rule, Terminal
from lark.parsers.earley_forest import SymbolNode

from homing.flight.commands.refusal import CommandRefusedError
from homing.flight.commands.words import Word, read_data, text_of

# Predictions grow with each place where an unfinished phrase might have begun. A plain word takes under 300.
MOST_PREDICTIONS_PER_WORD = 600
MOST_PREDICTIONS = 50_000
TOO_AMBIGUOUS = 'it can be read in too many ways, so join its steps with "then"'


def parse_forest(words: list[Word]) -> SymbolNode:
    """The root of the forest.

    Raises:
        lark.UnexpectedInput: if the words have no parse.
        CommandRefusedError: if they have too many.
    """
    parser = copy(_grammar().parser.parser)
    parser.predictions = guide = _Guide(words)
    return parser.parse(guide, "start")


class _Guide:
    """Is both the parser's lexer and its table of predictions.

    So the parser tries only the rules that can begin with the next word, which is about 15 times quicker, and its work
    can be counted and cut short.
    """

    def __init__(self, words: list[Word]) -> None:
        self._words = words
        self._rules = _rules_beginning_with(_terminal_of(words[0]))
        self._predictions, self._limit = 0, MOST_PREDICTIONS_PER_WORD

    def lex(self, _expected: object) -> Iterator[Token]:
        for place, word in enumerate(self._words):
            self._rules = _rules_beginning_with(_terminal_of(word))
            self._limit = min(self._predictions + MOST_PREDICTIONS_PER_WORD, MOST_PREDICTIONS)
            yield Token(_terminal_of(word), word.value, start_pos=place)

    def __getitem__(self, origin: object) -> list[Rule]:
        self._predictions += 1
        if self._predictions > self._limit:
            raise CommandRefusedError(text_of(self._words), TOO_AMBIGUOUS)
        return self._rules[origin]


def _terminal_of(word: Word) -> str:
    return _terminals().get(word.symbol, word.symbol)


@cache
def _grammar() -> Lark:
    return Lark(read_data("grammar.lark"), parser="earley", lexer="basic", ambiguity="forest")


@cache
def _terminals() -> dict[str, str]:
    return {terminal.pattern.value: terminal.name for terminal in _grammar().terminals}


@cache
def _rules_beginning_with(terminal: str) -> dict[object, list[Rule]]:
    """No rule of the grammar is empty, so a rule begins as its first symbol does."""
    first, word = _grammar().parser.parser.FIRST, Terminal(terminal)
    rules: dict[object, list[Rule]] = {rule.origin: [] for rule in _grammar().rules}
    for rule in _grammar().rules:
        if word in first[rule.expansion[0]]:
            rules[rule.origin].append(rule)
    return rules
