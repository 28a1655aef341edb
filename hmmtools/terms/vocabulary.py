"""Builds and loads data/vocabulary.bin: the surprisal of each word of general text."""

import os
from functools import cache

from hmmtools.model.character_tables import DATA_DIRECTORY
from hmmtools.terms._candidates import insert_word

SLOT_SIZE = 4  # bytes; vocabulary_table.pxd describes the layout


@cache
def load_vocabulary() -> bytes:
    with open(os.path.join(DATA_DIRECTORY, "vocabulary.bin"), "rb") as file:
        return file.read()


def pack_vocabulary(
    surprisals: dict[str, float | None], slot_count: int, folds: memoryview
) -> bytes:
    """Return a hash table of `slot_count` slots, which must exceed the number of words.

    A surprisal is in nats. It is None for a phrase, which is attested but unknown as a word.
    """
    table = bytearray(SLOT_SIZE * slot_count)
    for word, surprisal in surprisals.items():
        insert_word(table, folds, word, surprisal)
    return bytes(table)
