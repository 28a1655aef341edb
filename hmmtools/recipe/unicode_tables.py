"""Writes a character table from Unicode's and OpenCC's data.

Usage: unicode_tables.py classes.txt|folds.txt|radicals.txt

For radicals.txt, standard input is EquivalentUnifiedIdeograph.txt.
"""

import sys
import unicodedata
from collections import defaultdict
from collections.abc import Iterator

import opencc
import regex

UNSPACED = (
    r"\p{Han}\p{Hiragana}\p{Katakana}\p{Bopomofo}\p{Yi}\p{Tibetan}\p{Javanese}\p{Balinese}"
    r"\p{Line_Break=SA}\p{Ideographic}\u3000-\u30ff\uff66-\uff9f"
)
CLASSES = {  # a character belongs to the first that matches
    "bad": r"\p{Cs}",
    "space": r"[\s\x1c-\x1f]",
    "regional": r"\p{Regional_Indicator}",
    "linker": r"[\p{InCB=Linker}&&\p{GCB=Extend}]",
    "prepend": r"\p{GCB=Prepend}",
    "invisible": r"[\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff\p{Variation_Selector}]",
    "loner": r"[\p{Extended_Pictographic}\p{Cc}]",
    "mark": r"[\p{GCB=Extend}\p{GCB=SpacingMark}\p{M}\p{Cf}]",
    "digit": r"\p{Nd}",
    "numeral": "[〇○零一二三四五六七八九十百千万亿两]",
    "katakana": r"[\p{Katakana}ーｰ]",
    "letter": rf"[\p{{L}}--[{UNSPACED}]]",
    "punctuation": r"\p{P}",
    "symbol": r"[\p{S}\p{N}]",
}
QUOTES = {"「": "“", "」": "”", "『": "‘", "』": "’", "•": "·", "‧": "·", "・": "·"}
RANGES_PER_LINE = 8


def generate_classes() -> Iterator[str]:
    yield "# A class, then the first and last code point of each range. Made by unicode_tables.py."
    pattern = "|".join(f"(?P<{name}>{members})" for name, members in CLASSES.items())
    ranges: dict[str, list[list[int]]] = defaultdict(list)
    for match in regex.finditer(pattern, "".join(map(chr, range(0x110000))), regex.V1):
        class_ranges = ranges[match.lastgroup]
        if class_ranges and class_ranges[-1][1] == match.start() - 1:
            class_ranges[-1][1] += 1
        else:
            class_ranges.append([match.start(), match.start()])
    for name in CLASSES:
        spans = [f"{first:X} {last:X}" for first, last in ranges[name]]
        for i in range(0, len(spans), RANGES_PER_LINE):
            yield " ".join([name, *spans[i : i + RANGES_PER_LINE]])


def generate_folds() -> Iterator[str]:
    yield "# A character, then those that are read as it. Made by unicode_tables.py."
    standard, *regional = (opencc.OpenCC(name) for name in ("t2s", "tw2s", "hk2s"))

    def fold_character(character: str) -> str:
        normalized = unicodedata.normalize("NFKC", character)
        if len(normalized) != 1 or normalized.isspace() or regex.match(r"\p{No}|\p{Nl}", character):
            return character
        if not regex.match(r"\p{Han}", normalized):
            return QUOTES.get(normalized, normalized)
        gb2312_bytes = normalized.encode(
            "gb2312", "ignore"
        )  # regional tables would fold 著 and 么 away
        forms = [
            str(converter.convert(normalized))
            for converter in [standard, *([] if gb2312_bytes else regional)]
        ]
        return next((form for form in forms if form != normalized and len(form) == 1), normalized)

    variants: dict[str, str] = defaultdict(str)
    for character in map(chr, range(0x40000)):
        if unicodedata.category(character)[0] in "LPSN":
            target = fold_character(fold_character(character))
            if target != character and fold_character(target) == target and target != "#":
                variants[target] += character
    yield from (f"{target} {variants[target]}" for target in sorted(variants))


def generate_radicals() -> Iterator[str]:
    yield "# Each radical, with the character that looks the same. Made by unicode_tables.py."
    pairs = []
    entries = regex.findall(r"(?m)^(2[EF]\w\w)(?:\.\.(\w+))? *; (\w+)", sys.stdin.read())
    for first, last, equivalent in entries:
        code_points = range(int(first, 16), int(last or first, 16) + 1)
        pairs += [chr(code_point) + chr(int(equivalent, 16)) for code_point in code_points]
    yield from ("".join(pairs[i : i + 24]) for i in range(0, len(pairs), 24))


if __name__ == "__main__":
    generate_lines = {
        "classes.txt": generate_classes,
        "folds.txt": generate_folds,
        "radicals.txt": generate_radicals,
    }[sys.argv[1]]
    sys.stdout.buffer.write("".join(line + "\n" for line in generate_lines()).encode())
