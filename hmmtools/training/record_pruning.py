"""Prunes the records of a tagger by count, to fit a size limit."""

import math
import struct
from collections.abc import Iterator

from hmmtools.model._pos_lexicon import LOAD_FACTOR

RECORD_OVERHEAD = 4 + 4 / LOAD_FACTOR  # bytes of a record's key and slots
TIERS_PER_DOUBLING = 3
_TRAILER = struct.Struct("<QH")  # after each record: its key and its size


def _compute_tier(count: int) -> int:
    return round(TIERS_PER_DOUBLING * math.log2(count))


class RecordPruner:
    """Retains the records with the highest counts that fit in `size` bytes.

    Counts are compared by logarithmic tier. The pruner itself uses about `size` bytes of memory.
    """

    def __init__(self, size: float) -> None:
        self.free_size, self.count = size, 0
        self._tiers: dict[int, bytearray] = {}
        self._dropped_tier = -1  # the highest tier from which a record was dropped

    def has_dropped(self, count: int) -> bool:
        """Return whether any record in the tier of `count` may have been dropped."""
        return _compute_tier(count) <= self._dropped_tier

    def add_record(self, key: int, record: bytes, count: int) -> None:
        tier = _compute_tier(count)
        if tier > self._dropped_tier:
            trailer = _TRAILER.pack(key, len(record))
            self._tiers.setdefault(tier, bytearray()).extend(record + trailer)
            self.free_size = self.free_size - len(record) - RECORD_OVERHEAD
            self.count += 1
        while self.free_size < 0 and self._tiers:
            self._dropped_tier = min(self._tiers)
            packed = self._tiers[self._dropped_tier]
            _, size = _TRAILER.unpack(packed[-_TRAILER.size :])
            del packed[-_TRAILER.size - size :]
            self.free_size = self.free_size + size + RECORD_OVERHEAD
            self.count -= 1
            if not packed:
                del self._tiers[self._dropped_tier]

    def __iter__(self) -> Iterator[tuple[int, bytes]]:
        """Yield each key with its record, the highest tier first."""
        for _, packed in sorted(self._tiers.items(), reverse=True):
            end = len(packed)
            while end:
                key, size = _TRAILER.unpack_from(packed, end - _TRAILER.size)
                end -= _TRAILER.size + size
                yield key, bytes(packed[end : end + size])
