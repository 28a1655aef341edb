"""Sorts and sums more key-value records than fit in memory, using anonymous temporary files.

The parameter `has_scores` selects how the values of equal keys are summed: as packed scores if it
is true, otherwise as counts. See _radix_sort.py.
"""

import io
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import pairwise
from typing import IO

from hmmtools.errors import HmmError, format_parameter
from hmmtools.io._radix_sort import RECORD_SIZE, merge_records, sort_records
from hmmtools.io.files import Chunks, write_fully
from hmmtools.native.memory import allocate_zeros

CHUNK_SIZE = 1 << 17  # bytes


@contextmanager
def _wrap_disk_errors(directory: str | None) -> Iterator[None]:
    """Convert an OSError on a temporary file to an HmmError that names its directory."""
    try:
        yield
    except OSError as error:
        setting = f"with {format_parameter('temporary_directory')}" if directory else "in TMPDIR"
        raise HmmError(
            f"{directory or tempfile.gettempdir()}: cannot keep temporary files: {error.strerror}; "
            f"name another directory {setting}"
        ) from None


class Run:
    """A temporary file, on disk or in memory. A sort fills it with records in order of key."""

    def __init__(self, file: IO[bytes], chunks: Chunks, directory: str | None) -> None:
        self.file, self._directory = file, directory
        self.extend(chunks)

    def extend(self, chunks: Chunks) -> None:
        """Append `chunks`. This must not be called after reading has started."""
        for chunk in chunks:
            with _wrap_disk_errors(self._directory):
                write_fully(self.file.write, chunk)
        self.size = self.file.tell()

    def read_chunks(self, start: int = 0, end: int | None = None) -> Iterator[bytes]:
        """Yield the bytes from offset `start` to `end`, in chunks of up to CHUNK_SIZE."""
        end = self.size if end is None else end
        with _wrap_disk_errors(self._directory):
            for offset in range(start, end, CHUNK_SIZE):
                self.file.seek(offset)
                yield self.file.read(min(CHUNK_SIZE, end - offset))


def _merge_runs(left: Run, right: Run, has_scores: bool) -> Iterator[bytes]:
    """Yield the merged records of two runs, and then close both."""
    left_chunks, right_chunks = left.read_chunks(), right.read_chunks()
    left_chunk, right_chunk = next(left_chunks, b""), next(right_chunks, b"")
    while left_chunk and right_chunk:
        merged, left_chunk, right_chunk = merge_records(left_chunk, right_chunk, has_scores)
        yield merged
        left_chunk = left_chunk or next(left_chunks, b"")
        right_chunk = right_chunk or next(right_chunks, b"")
    yield left_chunk + right_chunk
    yield from left_chunks
    yield from right_chunks
    left.file.close()
    right.file.close()


class Sorter(ExitStack):
    """Creates runs in `directory` (by default the system's), and closes them on exit."""

    def __init__(self, directory: str | None) -> None:
        super().__init__()
        self._directory = directory

    def spill_to_disk(self, chunks: Chunks) -> Run:
        """Write `chunks`, which need not be records, to a new temporary file."""
        with _wrap_disk_errors(self._directory):
            file = self.enter_context(tempfile.TemporaryFile(buffering=0, dir=self._directory))
        return Run(file, chunks, self._directory)

    def store_in_memory(self, chunks: Chunks) -> Run:
        return Run(self.enter_context(io.BytesIO()), chunks, self._directory)

    def sort_chunks(
        self, chunks: Iterable[bytes], memory: int, has_scores: bool, max_in_memory_size: int
    ) -> Run:
        """Sort and sum records in `memory` bytes; see `SortBuffer.finish_run`."""
        buffer = SortBuffer(self, memory, has_scores)
        for chunk in chunks:
            buffer.add(chunk)
        return buffer.finish_run(max_in_memory_size)


class SortBuffer:
    """Accepts records incrementally, and sorts and sums them in `memory` bytes."""

    def __init__(self, sorter: Sorter, memory: int, has_scores: bool) -> None:
        self._sorter, self._memory, self._has_scores = sorter, memory, has_scores
        self._buffer = allocate_zeros(memory // RECORD_SIZE * RECORD_SIZE)
        self._used_size = 0
        self._runs: list[Run] = []
        self._has_filled = False

    def add(self, records: bytes | memoryview) -> None:
        remaining = memoryview(records)
        while remaining:
            start = self._used_size
            size = min(len(remaining), len(self._buffer) - start)
            self._buffer[start : start + size] = remaining[:size]
            remaining = remaining[size:]
            self._used_size += size
            if self._used_size == len(self._buffer):
                self._compact_buffer()

    def _compact_buffer(self) -> None:
        """Sort and sum the full buffer, and spill it to disk if it is still over half full."""
        runs, spill_to_disk = self._runs, self._sorter.spill_to_disk
        self._used_size = sort_records(self._buffer, self._used_size, self._has_scores)
        self._has_filled = True
        if self._used_size > len(self._buffer) // 2:
            runs.append(spill_to_disk([self._buffer[: self._used_size]]))
            self._used_size = 0
        # Merging runs of similar size keeps both their number and the merge passes logarithmic.
        while len(runs) > 1 and runs[-2].size < 1.5 * runs[-1].size:
            runs.append(spill_to_disk(_merge_runs(runs.pop(), runs.pop(), self._has_scores)))

    def finish_run(self, max_in_memory_size: int) -> Run:
        """Return all the records as one run, on disk if it exceeds `max_in_memory_size` bytes."""
        records = self._buffer[: sort_records(self._buffer, self._used_size, self._has_scores)]
        if not self._has_filled and len(records) <= min(
            max_in_memory_size, self._memory - self._used_size
        ):
            return self._sorter.store_in_memory([records])
        result = self._sorter.spill_to_disk([records])
        while self._runs:
            result = self._sorter.spill_to_disk(
                _merge_runs(self._runs.pop(), result, self._has_scores)
            )
        return result


class Spool:
    """Stores batches of bytes in a temporary file, until there is memory to process them."""

    def __init__(self, sorter: Sorter) -> None:
        self._sorter = sorter
        self._offsets = [0]  # of the start of each batch, and of the end of the last
        self._run: Run | None = None

    def __bool__(self) -> bool:
        return self._run is not None

    def add(self, batch: bytes) -> None:
        if batch:
            self._run = self._run or self._sorter.spill_to_disk([])
            self._run.extend([batch])
            self._offsets.append(self._run.size)

    def read_once(self) -> Iterator[bytes]:
        """Yield the batches in order, and then close the file."""
        if self._run:
            for start, end in pairwise(self._offsets):
                yield b"".join(self._run.read_chunks(start, end))
            self._run.file.close()
