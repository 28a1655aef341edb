"""The order of the slots in the bigram table."""

import random
import struct

from hmmtools.model._table_builder import TableBuilder

SYMBOL_COUNT, NO_SYMBOL = 400, 0xFFFF
LOW_IMPORTANCE, HIGH_IMPORTANCE = 8000, 16000


def test_important_bigrams_are_at_start_of_table():
    rng = random.Random(1)
    keys = []
    for index in sorted(rng.sample(range(SYMBOL_COUNT**2), 40000)):
        right, middle = divmod(index, SYMBOL_COUNT)
        importance = HIGH_IMPORTANCE if rng.random() < 0.01 else LOW_IMPORTANCE
        keys.append(right << 48 | middle << 32 | NO_SYMBOL << 16 | importance)
    records = b"".join(struct.pack("<QQ", key, 1) for key in keys)
    *_, bigrams = TableBuilder(lambda: [records], len(keys), SYMBOL_COUNT).build_tables()
    importances = [slot[-1] for slot in struct.iter_unpack("<QIHH", bigrams)]
    indices = [i for i, importance in enumerate(importances) if importance == HIGH_IMPORTANCE]
    assert len(indices) > 300 and max(indices) < len(importances) / 10
