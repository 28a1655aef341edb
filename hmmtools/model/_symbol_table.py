"""The symbol table: for each code point, its symbol id (low 16 bits) and rule class (above).

A plain character that the model does not know has the entry 0, so most pages of the table are never
written and take no memory.
"""

from collections.abc import Iterable

from cython import cast
from cython.cimports.hmmtools.model.table_layout import (
    POSITION_COUNT, TRANSITION_COUNT, TYPE_PATTERN_COUNT,
)  # fmt: skip
from cython.cimports.hmmtools.native.types import get_buffer_pointer, isize, u16p, u32, u32p
from cython.cimports.hmmtools.native.unicode import (
    CODE_POINT_COUNT, COMBINING_MARK, COMBINING_MARK_TYPE, DIGIT, DIGIT_TYPE, FIRST_SYMBOL,
    IGNORABLE, INVALID_BYTE, KATAKANA, KATAKANA_TYPE, LETTER, LETTER_TYPE, LINKER, NUMERAL,
    NUMERAL_TYPE, PREPEND, PUNCTUATION, PUNCTUATION_TYPE, REGIONAL, SENTENCE_BOUNDARY, SPACE,
    STANDALONE, SYMBOL,
)  # fmt: skip

from hmmtools.native.memory import allocate_zeros

CLASSES = {  # name in classes.txt: (rule class, character type)
    "numeral": (NUMERAL, NUMERAL_TYPE),
    "katakana": (KATAKANA, KATAKANA_TYPE),
    "symbol": (SYMBOL, PUNCTUATION_TYPE),
    "punctuation": (PUNCTUATION, PUNCTUATION_TYPE),
    "space": (SPACE, SENTENCE_BOUNDARY),
    "letter": (LETTER, LETTER_TYPE),
    "digit": (DIGIT, DIGIT_TYPE),
    "mark": (COMBINING_MARK, COMBINING_MARK_TYPE),
    "linker": (LINKER, COMBINING_MARK_TYPE),
    "prepend": (PREPEND, COMBINING_MARK_TYPE),
    "loner": (STANDALONE, PUNCTUATION_TYPE),
    "regional": (REGIONAL, PUNCTUATION_TYPE),
    "invisible": (IGNORABLE, COMBINING_MARK_TYPE),
    "bad": (INVALID_BYTE, PUNCTUATION_TYPE),
}
# The character type of each symbol below FIRST_SYMBOL.
RESERVED_SYMBOL_TYPES = bytes([*range(FIRST_SYMBOL - 1), SENTENCE_BOUNDARY])
CHARACTER_COSTS_SIZE = POSITION_COUNT * TRANSITION_COUNT
TYPE_PATTERN_COSTS_SIZE = TYPE_PATTERN_COUNT * TRANSITION_COUNT
# All characters of one of these types share a symbol in the trigram model.
POOLED_TYPES = (DIGIT_TYPE, LETTER_TYPE)


def build_class_table(ranges: Iterable[tuple[str, int, int]]) -> memoryview:
    """Return a table in which each symbol id is the character type.

    `ranges` has class names with inclusive ranges of code points.
    """
    buffer = allocate_zeros(4 * CODE_POINT_COUNT, dense=False)
    table = cast(u32p, get_buffer_pointer(buffer))
    first: isize
    last: isize
    for name, first, last in ranges:
        entry: u32 = CLASSES[name][0] << 16 | CLASSES[name][1]
        for code_point in range(first, min(last + 1, CODE_POINT_COUNT)):
            table[code_point] = entry
    return buffer


def assign_symbols(
    buffer: memoryview, characters: bytes, symbols: bytes, symbol_count: isize
) -> None:
    """Map `characters` (32 bits each) to `symbols` (16 bits each, below `symbol_count`)."""
    table = cast(u32p, get_buffer_pointer(buffer))
    code_points = cast(u32p, get_buffer_pointer(characters))
    symbol_ids = cast(u16p, get_buffer_pointer(symbols))
    for i in range(min(len(characters) // 4, len(symbols) // 2)):
        if code_points[i] >= CODE_POINT_COUNT:
            raise ValueError(f"code point {code_points[i]} is out of range")
        if not FIRST_SYMBOL <= symbol_ids[i] < symbol_count:
            raise ValueError(f"symbol {symbol_ids[i]} is out of range for {symbol_count} symbols")
        if table[code_points[i]] >> 16 != SPACE:
            table[code_points[i]] = table[code_points[i]] & 0xFF0000 | symbol_ids[i]


def alias_characters(buffer: memoryview, pairs: str) -> None:
    """Give the first character of each pair in `pairs` the table entry of the second."""
    table = cast(u32p, get_buffer_pointer(buffer))
    for i in range(0, len(pairs) - 1, 2):
        table[ord(pairs[i])] = table[ord(pairs[i + 1])]


def disable_katakana_rule(buffer: memoryview) -> None:
    """Clear the rule class of katakana, so that the model decides their boundaries."""
    table = cast(u32p, get_buffer_pointer(buffer))
    for code_point in [*range(0x30A0, 0x3100), *range(0xFF66, 0xFFA0)]:
        if table[code_point] >> 16 == KATAKANA:
            table[code_point] &= 0xFFFF


def build_fold_table(pairs: Iterable[tuple[int, int]]) -> memoryview:
    """Return, for each code point, the offset modulo 2**32 to its folded form in `pairs`."""
    buffer = allocate_zeros(4 * CODE_POINT_COUNT, dense=False)
    table = cast(u32p, get_buffer_pointer(buffer))
    code_point: u32
    folded: u32
    for code_point, folded in pairs:
        table[code_point] = folded - code_point
    return buffer
