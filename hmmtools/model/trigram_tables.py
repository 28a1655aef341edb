"""The sections of a model file that contain the trigram model; see table_layout.pxd."""

from operator import countOf
from typing import NamedTuple

from hmmtools.model._symbol_table import (
    CHARACTER_COSTS_SIZE,
    RESERVED_SYMBOL_TYPES,
    TYPE_PATTERN_COSTS_SIZE,
    assign_symbols,
)  # fmt: skip
from hmmtools.model._table_builder import BIGRAM_SIZE, TRIGRAM_SIZE, are_tables_in_bounds
from hmmtools.model.character_tables import load_class_table
from hmmtools.model.container import check_section_size
lazy from hmmtools.model.format_1 import convert_hash_table

# The key on disk of each TrigramTables field except the last.
TABLE_SECTIONS = (
    "characters symbols kinds character_rows shape_rows fans starts triples pairs".split()
)

_NO_SYMBOL = 0xFFFF  # marks an empty slot
_CHARACTER_TYPE_COUNT = 8
_BUCKET_RANGE_SIZE = 8  # bytes
_BIGRAM_SYMBOL_OFFSET, _TRIGRAM_SYMBOL_OFFSET = 12, 8  # bytes from the start of a slot


class TrigramTables(NamedTuple):
    """The trigram model. `bigrams` is stored last, because the file's end is cache-line aligned."""

    characters: bytes
    symbols: bytes
    character_types: bytes
    character_costs: bytes
    type_pattern_costs: bytes
    bucket_ranges: bytes
    displacements: bytes
    trigrams: memoryview
    bigrams: memoryview
    pattern_symbol_count: int  # in a type pattern, higher symbol ids are replaced by their types

    def build_symbol_table(self) -> memoryview:
        table = load_class_table()
        assign_symbols(table, self.characters, self.symbols, len(self.character_types))
        return table

    def has_classifier_scores(self) -> bool:
        """Return whether any type pattern has a cost, which only the classifier assigns."""
        return self.type_pattern_costs.count(0) < len(self.type_pattern_costs)

    def count_entries(self) -> dict[str, int]:
        return {
            "character_rows": len(self.character_types),
            "pair_rows": _count_occupied_slots(self.bigrams, BIGRAM_SIZE, _BIGRAM_SYMBOL_OFFSET),
            "triple_rows": _count_occupied_slots(
                self.trigrams, TRIGRAM_SIZE, _TRIGRAM_SYMBOL_OFFSET
            ),
        }


def _count_occupied_slots(slots: memoryview, slot_size: int, symbol_offset: int) -> int:
    symbols = slots.cast("H")[symbol_offset // 2 :: slot_size // 2]
    return len(symbols) - countOf(symbols, _NO_SYMBOL)


def _check_item_size(key: str, data: bytes | memoryview, item_size: int) -> None:
    if len(data) % item_size:
        raise ValueError(f"{key} must have a multiple of {item_size} bytes, got {len(data)}")


def _check_character_types(types: bytes) -> None:
    if not types.startswith(RESERVED_SYMBOL_TYPES):
        expected, actual = list(RESERVED_SYMBOL_TYPES), list(types[: len(RESERVED_SYMBOL_TYPES)])
        raise ValueError(f"kinds must start with {expected}, got {actual}")
    if max(types) >= _CHARACTER_TYPE_COUNT:
        raise ValueError(f"kinds must be below {_CHARACTER_TYPE_COUNT}, got {max(types)}")
    if len(types) >= _NO_SYMBOL:
        raise ValueError(f"kinds must have fewer than {_NO_SYMBOL} symbols, got {len(types)}")


def parse_trigram_tables(
    sections: dict[str, memoryview], version: int, pattern_symbol_count: int
) -> TrigramTables:
    """Return the tables of a file in format `version`. Raises ValueError or LookupError.

    The decoder relies on these checks for memory safety. Any cost values are safe.
    """
    characters, symbols, types, character_costs, pattern_costs = (
        bytes(sections[key]) for key in TABLE_SECTIONS[:5]
    )
    symbol_count = len(types)
    _check_character_types(types)
    _check_item_size("characters", characters, 4)
    check_section_size("symbols", symbols, len(characters) // 2)
    check_section_size("character_rows", character_costs, CHARACTER_COSTS_SIZE * symbol_count)
    check_section_size("shape_rows", pattern_costs, TYPE_PATTERN_COSTS_SIZE)

    if version == 1:
        ranges, displacements, trigrams, bigrams = convert_hash_table(
            sections["slots"], symbol_count
        )
    else:
        ranges, displacements = bytes(sections["fans"]), bytes(sections["starts"])
        trigrams, bigrams = sections["triples"], sections["pairs"]
    check_section_size("fans", ranges, _BUCKET_RANGE_SIZE * symbol_count)
    _check_item_size("triples", trigrams, TRIGRAM_SIZE)
    _check_item_size("pairs", bigrams, BIGRAM_SIZE)
    if not are_tables_in_bounds(ranges, displacements, trigrams, bigrams):
        raise ValueError(
            "a bucket index or a displacement in fans, starts or pairs is out of range"
        )

    return TrigramTables(
        characters, symbols, types, character_costs, pattern_costs, ranges, displacements,
        trigrams, bigrams, min(pattern_symbol_count, symbol_count),
    )  # fmt: skip
