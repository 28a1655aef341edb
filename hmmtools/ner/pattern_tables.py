"""Reads and writes the automaton of the pattern types, which recipe/compile_patterns.py builds."""

import os
import zlib
from array import array
from functools import cache
from typing import NamedTuple

import msgpack

from hmmtools.model.character_tables import DATA_DIRECTORY

BUILT_IN = os.path.join(DATA_DIRECTORY, "patterns.bin")
PATTERN_TYPES = "date", "time", "money", "percent", "phone", "email", "url", "id"
RULE_TYPES = "", "none", *PATTERN_TYPES  # by the number in `PatternTables.rule_types`
# Keys of `word_symbols`, besides the parts of speech that the patterns name.
OTHER_TAG, UNKNOWN_BOUNDARY = "<other>", "<unknown>"


class PatternTables(NamedTuple):
    """A DFA over symbols, which are classes of characters and the starts and ends of words.

    State 0 is the dead state, and state 1 is the initial one. Symbol 0 is that of the characters
    which no pattern names.
    """

    grammar_checksum: int
    character_symbols: bytes  # by code point, below 0x10000; 16 bits each
    word_symbols: dict[str, list[int]]  # by tag: the symbols of a word's end and of its start
    symbol_count: int
    first_pairs: bytes  # [symbol][next symbol]: whether a match can start with such characters
    transitions: bytes  # [state][symbol]: the next state, in 16 bits
    rule_types: bytes  # by state: the type of the rule that has matched, or 0

    def encode(self) -> bytes:
        return zlib.compress(msgpack.packb(self), 9)

    def pack_word_symbols(self, tag_names: list[str]) -> array[int]:
        """Return the two symbols of each tag, and then those of an unknown boundary."""
        symbols = self.word_symbols
        pairs = [symbols.get(name, symbols[OTHER_TAG]) for name in tag_names]
        return array("H", [x for pair in [*pairs, symbols[UNKNOWN_BOUNDARY]] for x in pair])


@cache
def load_pattern_tables() -> PatternTables:
    with open(BUILT_IN, "rb") as file:
        return PatternTables(*msgpack.unpackb(zlib.decompress(file.read())))
