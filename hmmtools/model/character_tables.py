"""Loads the package's character data: rule classes, character types and folding tables."""

import os
from collections.abc import Iterator
from functools import cache

from hmmtools.model._symbol_table import POOLED_TYPES, build_class_table, build_fold_table

DATA_DIRECTORY = os.path.join(os.path.dirname(os.path.dirname(__file__)), "data")
CASED_CODE_POINTS = [
    *range(0x590),
    *range(0x1E00, 0x2000),
    *range(0x2160, 0x2170),
]  # Latin to Armenian; Ⅳ
SPACES = [0xA0, 0x1680, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000]


def read_data_rows(name: str) -> Iterator[list[str]]:
    with open(os.path.join(DATA_DIRECTORY, name), encoding="utf-8") as file:
        yield from (line.split() for line in file if not line.startswith("#"))


def load_class_table() -> memoryview:
    """Return a new table with 32 bits for each code point: rule class << 16 | character type."""
    return build_class_table(
        (name, int(first, 16), int(last, 16))
        for name, *bounds in read_data_rows("classes.txt")
        for first, last in zip(bounds[::2], bounds[1::2], strict=True)
    )


def load_radicals() -> str:
    """Return each radical, as found in text from PDFs, followed by its look-alike character."""
    return "".join(line for (line,) in read_data_rows("radicals.txt"))


def load_variants() -> dict[int, int]:
    """Return a map from full-width, compatibility and traditional forms to simplified ones."""
    return {
        ord(variant): ord(plain)
        for plain, others in read_data_rows("folds.txt")
        for variant in others
    }


@cache
def load_matching_map() -> dict[int, int]:
    """Return a map of code points that folds width, case, script and type of space."""
    radicals = load_radicals()
    folds = load_variants()
    folds |= zip(map(ord, radicals[::2]), map(ord, radicals[1::2]), strict=True)
    folds |= {
        ord(c): ord(c.lower())
        for c in map(chr, CASED_CODE_POINTS)
        if len(c.lower()) == 1 and c.isupper()
    }
    folds |= dict.fromkeys(SPACES, ord(" "))
    return {code_point: folds.get(target, target) for code_point, target in folds.items()}


@cache
def get_matching_folds() -> memoryview:
    return build_fold_table(load_matching_map().items())


@cache
def get_tagger_folds() -> memoryview:
    """Return the tagger's fold table, which also folds all digits to 0."""
    digits = dict.fromkeys(range(ord("1"), ord("9") + 1), ord("0"))
    return build_fold_table(
        (code_point, digits.get(target, target))
        for code_point, target in (load_matching_map() | digits).items()
    )


class Folding:
    """Maps the characters that the trigram model treats as equal to one number."""

    def __init__(self, reserved: int, limit: int) -> None:
        self.variants = load_variants()
        self._classes = load_class_table().cast("I")
        self._reserved, self._limit = reserved, limit

    def get_character_type(self, code_point: int) -> int:
        return self._classes[code_point] & 0xFFFF

    def __call__(self, code_point: int) -> int:
        """Return the folded code point, or `reserved` plus the character type.

        The type is used for POOLED_TYPES and for code points of `limit` or more.
        """
        code_point = self.variants.get(code_point, code_point)
        character_type = self.get_character_type(code_point)
        return (
            self._reserved + character_type
            if character_type in POOLED_TYPES or code_point >= self._limit
            else code_point
        )
