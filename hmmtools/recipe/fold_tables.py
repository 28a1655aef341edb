"""Writes fold_characters.txt and fold_words.txt, the tables of hmm-cut --fold.

Usage: fold_tables.py OPENCC_DIRECTORY UCD_DIRECTORY LEXICON_DIRECTORY OUTPUT_DIRECTORY

OPENCC_DIRECTORY has OpenCC's dictionaries as text. A character is "standard" if it is in the
Table of General Standard Chinese Characters, so that simplified text may contain it.
"""

import bz2
import re
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from hmmtools.model._symbol_table import build_fold_table
from hmmtools.model.character_tables import get_matching_folds, load_radicals, load_variants
from hmmtools.segmentation._folding import OutputFolding

# Standard characters that are far more frequent as traditional spellings of these others. They are
# folded except in listed words. Any other standard character is folded only in listed words.
FOLDED_BY_DEFAULT = dict(zip("著於徵夥蒐釐祕麽", "着于征伙搜厘秘么", strict=True))
# OpenCC lists no words of one character, and converts 甚麼 to the obsolete 甚么.
ADDED_WORDS = {"乾": "干", "藉": "借", "甚麼": "什么", "甚麽": "什么", "甚么": "什么"}
# Spellings in Taiwan that OpenCC lists in few words or none; they are applied to the lexicon.
TAIWAN_SPELLINGS = [("升", "昇"), ("升", "陞"), ("咤", "吒"), ("账", "帳")]
# OpenCC's spellings with 昇 or 薹 are not reversed: simplified text has them, as in 洪昇 and 菜薹.
REVERSED_CHARACTERS = set("乾剋吒氾扞苧")
LAST_COMMON_BIG5_CODE = "C67E"
MAX_BMP_CODE_POINT = 0xFFFF  # few fonts have the Han characters above it

Pair = tuple[str, str]  # a word and its folded form


def read_lexicon(path: Path) -> list[str]:
    return re.findall(r"(?m)^[\u3400-\u9fff]+(?=\s)", path.read_text(encoding="utf-8"))


class Sources:
    """OpenCC's dictionaries, the Unihan database and two lexicons of simplified words."""

    def __init__(
        self, opencc_directory: Path, ucd_directory: Path, lexicon_directory: Path
    ) -> None:
        self.lexicon = read_lexicon(lexicon_directory / "cedict_hans.txt")
        self.mainland_words = set(read_lexicon(lexicon_directory / "rime_pinyin_simp.txt"))
        self._opencc_directory = opencc_directory
        self.unihan: dict[str, dict[str, str]] = defaultdict(dict)
        for name in "OtherMappings", "Readings", "Variants":
            data = bz2.decompress((ucd_directory / f"Unihan_{name}.txt.bz2").read_bytes())
            for code_point, field, value in re.findall(
                r"(?m)^U\+(\w+)\t(\w+)\t(.*)", data.decode()
            ):
                self.unihan[field][chr(int(code_point, 16))] = value
        self.standard = set(self.unihan["kTGH"])

    def read_dictionary(self, name: str) -> dict[str, list[str]]:
        """Return each key of an OpenCC dictionary with its conversions, the preferred first."""
        text = (self._opencc_directory / f"{name}.txt").read_text(encoding="utf-8")
        return {key: values.split() for key, values in re.findall(r"(?m)^([^#\s]+)\t(.*)", text)}

    def read_translation(self, name: str) -> dict[int, str]:
        """Return an OpenCC dictionary of characters as a table for `str.translate`."""
        return {ord(key): values[0] for key, values in self.read_dictionary(name).items()}

    def are_homophones(self, first: str, second: str) -> bool:
        """Return whether two words have the same Mandarin reading, tones included."""
        readings = self.unihan["kMandarin"]
        return [readings.get(c, c) for c in first] == [readings.get(c, c) for c in second]

    def get_variants(self, character: str, field: str) -> set[str]:
        code_points = re.findall(r"U\+(\w+)", self.unihan[field].get(character, ""))
        return {chr(int(code_point, 16)) for code_point in code_points}


def find_standard_variant(sources: Sources, character: str) -> str:
    """Return the one standard homophone that Unihan gives for a character common in Taiwan.

    A rarer character is returned unchanged, since simplified text keeps it in names.
    """
    if sources.unihan["kBigFive"].get(character, "FFFF") > LAST_COMMON_BIG5_CODE:
        return character
    candidates = sources.get_variants(character, "kSemanticVariant") & sources.standard
    if specialized := sources.get_variants(character, "kSpecializedSemanticVariant"):
        candidates &= specialized  # the character has several senses
    homophones = [variant for variant in candidates if sources.are_homophones(character, variant)]
    return homophones[0] if len(homophones) == 1 else character


def build_character_table(sources: Sources) -> dict[str, str]:
    """Return the replacement of each character that has one, outside the listed words.

    Upper-case letters are left out, since the matching table also lowers their case.
    """
    simplified = {chr(variant): chr(plain) for variant, plain in load_variants().items()}
    radical_pairs = dict(zip(load_radicals()[::2], load_radicals()[1::2], strict=True))
    japanese = sources.read_dictionary("JPShinjitaiCharacters")

    def fold_character(character: str) -> str:
        plain = radical_pairs.get(character) or unicodedata.normalize("NFKC", character)
        result = plain if plain in sources.standard else simplified.get(plain, plain)
        if result not in sources.standard:
            traditional = japanese.get(result, [result])[0]
            if simplified.get(traditional, traditional) in sources.standard:
                result = simplified.get(traditional, traditional)
            else:
                result = find_standard_variant(sources, result)
        if ord(character) <= MAX_BMP_CODE_POINT < ord(result):
            return character
        return FOLDED_BY_DEFAULT.get(result, result)

    candidates = {*simplified, *radical_pairs, *japanese, *FOLDED_BY_DEFAULT}
    candidates.update(sources.unihan["kSemanticVariant"])
    folded = {character: fold_character(character) for character in candidates}
    return {key: value for key, value in folded.items() if not value.isupper()}


def generate_opencc_pairs(sources: Sources, characters: dict[int, str]) -> Iterator[Pair]:
    """Yield the words that OpenCC converts to simplified script, each with its result."""
    to_traditional = sources.read_translation("STCharacters")
    for word, (simplified, *_) in sources.read_dictionary("TSPhrases").items():
        changed = [a for a, b in zip(word, simplified, strict=True) if a != b]
        if all(c.translate(to_traditional) == c for c in changed):  # but not 打坏 to 打坯
            yield word, simplified
    for word, (standard_form, *_) in sources.read_dictionary("TWVariantsRevPhrases").items():
        if "著" in standard_form:  # Taiwan writes 著 for both 著 and 着
            yield word, standard_form.translate(characters | {ord("著"): "著"})
    for name in "TWPhrasesRev", "HKPhrasesRev":
        for word, (mainland_word, *_) in sources.read_dictionary(name).items():
            is_spelling = sources.are_homophones(word, mainland_word)  # and not a translation
            if is_spelling and word.translate(characters) not in sources.mainland_words:
                for spelling in word, word.translate(characters):
                    yield spelling, mainland_word.translate(characters)


def generate_reversed_pairs(sources: Sources, characters: dict[int, str]) -> Iterator[Pair]:
    """Yield the traditional spellings of simplified words that have an ambiguous character."""
    to_traditional, matching = sources.read_translation("STCharacters"), load_variants()
    known_words = set(sources.lexicon)
    for word in sources.lexicon:
        if FOLDED_BY_DEFAULT.keys() & set(word) and word.translate(characters) not in known_words:
            yield from ((word, word), (word.translate(to_traditional), word))
    pairs = [
        (traditional, word)
        for word, traditional_forms in sources.read_dictionary("STPhrases").items()
        for traditional in traditional_forms
        if REVERSED_CHARACTERS & set(traditional) and traditional.translate(matching) == word
    ]
    pairs += [
        (word.replace(standard, regional).translate(to_traditional), word)
        for word in sources.lexicon
        for standard, regional in TAIWAN_SPELLINGS
        if standard in word
    ]
    for traditional, word in pairs:
        is_ambiguous = traditional.translate(characters) != word == word.translate(characters)
        if is_ambiguous and traditional not in known_words:
            yield traditional, word


def collect_words(sources: Sources, characters: dict[int, str]) -> dict[str, str]:
    """Return the folded form of each known word, in each of its regional spellings."""
    spellings = [sources.read_translation("TWVariants"), sources.read_translation("HKVariants")]
    words = dict(ADDED_WORDS)
    for traditional, simplified in chain(
        generate_opencc_pairs(sources, characters),
        generate_reversed_pairs(sources, characters),
    ):
        if len(traditional) > 1 and max(map(ord, simplified)) <= MAX_BMP_CODE_POINT:
            words.setdefault(traditional, simplified)
            for spelling in map(traditional.translate, spellings):
                if spelling.translate(characters) != spelling:  # or it is simplified, as 允秘 is
                    words.setdefault(spelling, simplified)
    return {simplified: simplified for simplified in words.values()} | words


def select_entries(words: dict[str, str], characters: dict[str, str]) -> dict[str, str]:
    """Return the words that the character table and the shorter entries would fold wrongly."""
    table = build_fold_table((ord(key), ord(value)) for key, value in characters.items())
    entries: dict[str, str] = {}
    for length in sorted(set(map(len, words))):
        fold_word = OutputFolding(table, entries).fold_word
        entries |= {
            word: folded
            for word, folded in words.items()
            if len(word) == length and fold_word(word) != folded
        }
    return entries


def write_table(path: Path, description: str, rows: dict[str, str]) -> None:
    lines = [f"# {description} Made by fold_tables.py."]
    lines += [f"{key} {rows[key]}" for key in sorted(rows)]
    path.write_text("\n".join([*lines, ""]), encoding="utf-8")


def main() -> None:
    opencc_directory, ucd_directory, lexicon_directory, output_directory = map(Path, sys.argv[1:])
    sources = Sources(opencc_directory, ucd_directory, lexicon_directory)
    characters = build_character_table(sources)
    words = collect_words(sources, str.maketrans(characters))

    matching_offsets = get_matching_folds().cast("i")
    overrides: dict[str, str] = defaultdict(str)
    for character, folded in sorted(characters.items()):
        if ord(character) + matching_offsets[ord(character)] != ord(folded):
            overrides[folded] += character
    description = "A character, then those that are written as it, where folds.txt differs."
    write_table(output_directory / "fold_characters.txt", description, overrides)
    description = "A word, then its folded form, where its characters alone give another."
    write_table(output_directory / "fold_words.txt", description, select_entries(words, characters))


if __name__ == "__main__":
    main()
