"""Reads a whole text twice, in threads and within a memory budget.

The first pass counts all candidates, and the second collects statistics of the most promising. For
terms, the second reads only the words that the first has saved, instead of decoding the text again.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain

from hmmtools.io import parallel
from hmmtools.io.external_sort import SortBuffer, Sorter, Spool
from hmmtools.io.text_reader import Block, Source, make_chunk_source, read_blocks, read_raw_blocks
from hmmtools.native.memory import MIB, compute_available_memory
from hmmtools.terms._candidates import CandidateFinderOwner
from hmmtools.terms._entity_statistics import EntityCollector
from hmmtools.terms._new_word_statistics import NewWordCollector
from hmmtools.terms._term_statistics import TermCollector, TopCandidates, select_top_candidates

DEFAULT_MEMORY, MIN_MEMORY = 128 * MIB, 80 * MIB
# For the built-in models, the vocabulary, the counters, the statistics and the first thread.
FIXED_MEMORY = 55 * MIB
MEMORY_PER_THREAD = 5 * MIB
MAX_CANDIDATES = 30_000  # in the second pass

Collector = TermCollector | NewWordCollector | EntityCollector
FinderFactory = Callable[[], CandidateFinderOwner]


def _read_saved_words(spool: Spool) -> Iterator[Block]:
    """Yield a numbered block for each batch. Its LF lets any thread process the next block."""
    source = make_chunk_source("text", [])
    for index, batch in enumerate(spool.read_once()):
        yield Block(batch + b"\n", source, index)


class SpooledText:
    """A text that is stored in a temporary file, so that it can be read more than once."""

    def __init__(
        self, sorter: Sorter, sources: Iterable[Source], memory: int, jobs: int | None
    ) -> None:
        free_memory = compute_available_memory(memory) - FIXED_MEMORY
        max_threads = max(free_memory // MEMORY_PER_THREAD, 1)
        self._thread_count = min(parallel.get_thread_count(jobs), max_threads)
        self._sort_memory = free_memory - (self._thread_count - 1) * MEMORY_PER_THREAD
        self._sorter = sorter
        blocks = chain.from_iterable(map(read_blocks, sources))
        self._text = sorter.spill_to_disk(block.data for block in blocks)

    def run_two_passes(self, collector: Collector, create_finder: FinderFactory) -> None:
        """Fill `collector` with the statistics of the top MAX_CANDIDATES candidates."""
        saved_words = Spool(self._sorter) if isinstance(collector, TermCollector) else None
        collector.select_candidates(
            self._find_top_candidates(collector, create_finder, saved_words)
        )
        blocks = self._read_blocks() if saved_words is None else _read_saved_words(saved_words)

        def create_worker() -> parallel.Worker:
            finder = create_finder()
            return lambda block, _: collector.collect_statistics(finder, block.data, block.line)

        # The workers produce no output, so `len` serves as a `write` that does nothing.
        parallel.process_blocks(blocks, create_worker, len, self._thread_count)

    def _read_blocks(self) -> Iterator[Block]:
        return read_raw_blocks(make_chunk_source("text", self._text.read_chunks()), None, False)

    def _find_top_candidates(
        self, collector: Collector, create_finder: FinderFactory, saved_words: Spool | None
    ) -> TopCandidates:
        """Run the first pass, whose counts are summed by an external sort."""
        sort_buffer = SortBuffer(self._sorter, self._sort_memory, False)
        finders = []

        def create_worker() -> parallel.Worker:
            finder = create_finder()
            finders.append(finder)

            def process_block(block: Block, write: parallel.Write) -> None:
                words = bytearray()
                finder.saved_words = None if saved_words is None else words
                write(memoryview(collector.count_candidates(finder, block.data)))
                if saved_words is not None:  # `write` has waited for the earlier blocks
                    saved_words.add(bytes(words))

            return process_block

        blocks = self._read_blocks()
        parallel.process_blocks(blocks, create_worker, sort_buffer.add, self._thread_count)
        word_count = sum(finder.word_count for finder in finders)
        counts = sort_buffer.finish_run(0).read_chunks()
        return select_top_candidates(counts, word_count, MAX_CANDIDATES)


@contextmanager
def spool_text(
    sources: Iterable[Source], memory: int = DEFAULT_MEMORY, jobs: int | None = None
) -> Iterator[SpooledText]:
    with Sorter(None) as sorter:
        yield SpooledText(sorter, sources, memory, jobs)
