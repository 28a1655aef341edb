"""Parses patterns.txt, which describes its own syntax, into trees of regular expressions."""

import re
from typing import NamedTuple

TOKEN = re.compile(r"[A-Z][A-Z0-9_]*|\[[^]]+]|<[a-z:,]+>|\{[0-9,]+}|\S")
STATEMENT = re.compile(r"(?m)^(\w+) ?([=:])(.*(?:\n +.*)*)")
QUANTIFIERS = {"?": "0,1", "*": "0,", "+": "1,"}


class Characters(NamedTuple):
    members: frozenset[str]
    is_negated: bool = False
    is_inside_word: bool = False  # if true, no word may start or end before the character


class WordEdge(NamedTuple):
    side: str  # start or end
    tags: frozenset[str]  # empty for any part of speech


class Sequence(NamedTuple):
    items: list[Expression]


class Choice(NamedTuple):
    alternatives: list[Expression]


class Repetition(NamedTuple):
    item: Expression
    min_count: int
    max_count: int | None


type Atom = Characters | WordEdge
type Expression = Atom | Sequence | Choice | Repetition


def parse_character_class(token: str) -> Characters:
    members = re.sub(r"\\u(....)", lambda escape: chr(int(escape[1], 16)), token[1:-1])
    members = re.sub(
        "(.)-(.)",
        lambda bounds: "".join(map(chr, range(ord(bounds[1]), ord(bounds[2]) + 1))),
        members.removeprefix("^"),
    )
    return Characters(frozenset(members), token[1] == "^")


class Parser:
    """A recursive-descent parser of the expressions in one statement."""

    def __init__(self, text: str, definitions: dict[str, Expression]) -> None:
        self._tokens = ["", *reversed(TOKEN.findall(text))]  # a stack; "" is the end
        self._text, self._definitions = text, definitions

    def parse_until(self, terminator: str) -> Expression:
        """Parse alternatives, and the token `terminator` after them."""
        alternatives = [self._parse_sequence()]
        while (token := self._tokens.pop()) == "|":
            alternatives.append(self._parse_sequence())
        if token != terminator:
            raise ValueError(f"expected {terminator!r}, got {token!r} in {self._text!r}")
        return Choice(alternatives)

    def _parse_sequence(self) -> Expression:
        items: list[Expression] = []
        while self._tokens[-1] not in ("|", ")", "/", ""):
            token = self._tokens.pop()
            if token in QUANTIFIERS or token[0] == "{":
                counts = QUANTIFIERS.get(token, token[1:-1]).split(",")
                max_count = int(counts[-1]) if counts[-1] else None
                items.append(Repetition(items.pop(), int(counts[0]), max_count))
            else:
                items.append(self._parse_operand(token))
        return Sequence(items)

    def _parse_operand(self, token: str) -> Expression:
        match token[0]:
            case "(":
                return self.parse_until(")")
            case "[":
                return parse_character_class(token)
            case "<":
                side, *tags = re.split("[:,]", token[1:-1])
                return WordEdge(side, frozenset(tags))
            case "." | "~":
                return Characters(frozenset(), is_negated=True, is_inside_word=token == "~")
            case letter if letter.isupper():
                return self._definitions[token]
        return Characters(frozenset(token))


def parse_grammar(text: str) -> list[tuple[str, Expression]]:
    """Return the type of each rule and its expression, which includes its context."""
    definitions: dict[str, Expression] = {}
    rules: list[tuple[str, Expression]] = []
    for name, operator, body in STATEMENT.findall(text):
        parser = Parser(body, definitions)
        if operator == "=":
            definitions[name] = parser.parse_until("")
        else:
            rules.append((name, Sequence([*map(parser.parse_until, ["/", "/", ""])])))
    return rules
