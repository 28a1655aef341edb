"""Loads the tables with which output is folded."""

from functools import cache

from hmmtools.model._symbol_table import build_fold_table
from hmmtools.model.character_tables import load_matching_map, read_data_rows
from hmmtools.segmentation._folding import OutputFolding


@cache
def load_output_folding() -> OutputFolding:
    """Return the folding of output, which is stricter than that of matching: 乾隆 is not 干隆."""
    overrides = {
        ord(variant): ord(canonical)
        for canonical, variants in read_data_rows("fold_characters.txt")
        for variant in variants
    }
    replacements = dict(read_data_rows("fold_words.txt"))
    return OutputFolding(build_fold_table((load_matching_map() | overrides).items()), replacements)
