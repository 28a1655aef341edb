"""Keeps training sequences in temporary files, and reads them back in shuffled order."""

import math
import os
import random
import struct
from collections.abc import Iterator
from typing import IO

INDEX_ENTRY = struct.Struct("<QII")  # a sequence's offset, and the sizes of its two parts


class SequenceSpool:
    """Each sequence is its input and its labels, as bytes. Memory does not grow with them."""

    def __init__(self, data_file: IO[bytes], index_file: IO[bytes]) -> None:
        self._data_file, self._index_file = data_file, index_file
        self._data_size = 0
        self.sequence_count = 0

    def append_sequence(self, inputs: bytes, labels: bytes) -> None:
        self._index_file.write(INDEX_ENTRY.pack(self._data_size, len(inputs), len(labels)))
        self._data_size += self._data_file.write(inputs + labels)
        self.sequence_count += 1

    def read_shuffled(self, rng: random.Random) -> Iterator[tuple[bytes, bytes]]:
        """Yield each sequence once, in a random affine permutation, which needs no table.

        Neighbors in the corpus, which are often alike, are not neighbors in that order.
        """
        self._data_file.flush()
        self._index_file.flush()
        data, index, count = (
            self._data_file.fileno(),
            self._index_file.fileno(),
            self.sequence_count,
        )
        start, stride = rng.randrange(count), int(count * rng.uniform(0.25, 0.45))
        while math.gcd(stride, count) != 1:
            stride += 1
        for step in range(count):
            entry_offset = (start + step * stride) % count * INDEX_ENTRY.size
            offset, input_size, label_size = INDEX_ENTRY.unpack(
                os.pread(index, INDEX_ENTRY.size, entry_offset)
            )
            sequence = os.pread(data, input_size + label_size, offset)
            yield sequence[:input_size], sequence[input_size:]
