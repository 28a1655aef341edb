"""Assigns symbol ids to the folded characters of a trigram model."""

import math
from array import array
from collections import Counter
from collections.abc import Iterable

from hmmtools.model._symbol_table import RESERVED_SYMBOL_TYPES
from hmmtools.model.character_tables import Folding
from hmmtools.model.model_file import TrigramTables
from hmmtools.training._trigram_records import FOLDED_CODE_POINT_COUNT, RESERVED_CODE_POINT

NO_SYMBOL = 0xFFFF  # the id of a character outside the alphabet, as in native/unicode.pxd


class Alphabet:
    """The symbols of `base` keep their ids; new ones follow by frequency, up to `max_size`.

    `characters` and `symbols` are parallel arrays of sorted code points and their ids.
    `character_types` is indexed by id, and `entropy` is in bits per character.
    """

    def __init__(
        self,
        counts: Iterable[tuple[int, int]],
        fold: Folding,
        max_size: int,
        base: TrigramTables | None,
    ) -> None:
        totals: Counter[int] = Counter()
        for code_point, count in counts:
            totals[fold(code_point)] += count
        total_count = totals.total()
        probabilities = (count / total_count for count in totals.values())
        self.entropy = -math.fsum(p * math.log2(p) for p in probabilities)

        types = bytearray(base.character_types if base else RESERVED_SYMBOL_TYPES)
        ids: dict[int, int] = {}
        if base:
            ids.update(zip(array("I", base.characters), array("H", base.symbols), strict=True))
        reserved = range(RESERVED_CODE_POINT, RESERVED_CODE_POINT + len(RESERVED_SYMBOL_TYPES))
        for code_point in sorted(totals, key=lambda code_point: (-totals[code_point], code_point)):
            if code_point not in ids and code_point not in reserved and len(types) < max_size:
                ids[code_point] = len(types)
                types.append(fold.get_character_type(code_point))
        for variant, code_point in fold.variants.items():
            if code_point in ids:
                ids.setdefault(variant, ids[code_point])

        self.character_types = bytes(types)
        self.characters = array("I", sorted(ids)).tobytes()
        self.symbols = array("H", [ids[code_point] for code_point in sorted(ids)]).tobytes()
        self.symbols_by_code_point = array("H", [NO_SYMBOL]) * FOLDED_CODE_POINT_COUNT
        reserved_ids = {code_point: symbol for symbol, code_point in enumerate(reserved)}
        for code_point, symbol in (ids | reserved_ids).items():
            if code_point < FOLDED_CODE_POINT_COUNT:
                self.symbols_by_code_point[code_point] = symbol
