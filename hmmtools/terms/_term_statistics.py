"""Collects the terms of a whole text, in the two passes of two_pass.py.

The first pass produces KeyValueRecords for the sorter. The key has 56 bits of the candidate's hash
above 8 bits of its surprisal, and the value is a count. The second pass reads the words that the
first has saved.
"""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import cython
from cython import (
    address, bint, cast, cclass, cfunc, declare, exceptval, inline, nogil, pointer, void,
)  # fmt: skip
from cython.cimports.hmmtools.io.key_value_record import KeyValueRecord
from cython.cimports.hmmtools.native.id_table import IdTable, create_id_table, find_id
from cython.cimports.hmmtools.native.spinlock import acquire_lock, release_lock, update_earliest
from cython.cimports.hmmtools.native.types import (
    f64p, get_buffer_pointer, isize, prefetch, retain_buffer, u32p, u32s, u64, u8p,
)  # fmt: skip
from cython.cimports.hmmtools.segmentation.types import BUFFER_LENGTH, KEEP_TERMS_WHOLE, TAGGING
from cython.cimports.hmmtools.terms._candidates import (
    configure_finder, find_candidates, read_next_tokens,
)  # fmt: skip
from cython.cimports.hmmtools.terms._features import initialize_term, record_occurrence, score_term
from cython.cimports.hmmtools.terms.branching_entropy import (
    compute_max_neighbor_ratio, record_neighbor,
)  # fmt: skip
from cython.cimports.hmmtools.terms.saved_words import restore_words, save_words
from cython.cimports.hmmtools.terms.statistics_types import RankedCandidate, TermStatistics
from cython.cimports.hmmtools.terms.types import (
    MAX_TERM_WORDS, SURPRISAL_SCALE, Candidate, CandidateFinder, CandidateLister, to_string,
)  # fmt: skip
from cython.cimports.libc.math import log

from hmmtools.native.memory import allocate_zeros
from hmmtools.terms._candidates import CandidateFinderOwner

RECORD_BATCH_SIZE = declare(isize, 1 << 14)  # records produced per release of the GIL
WORD_BATCH_SIZE = declare(isize, 1 << 15)  # the same for the 32-bit units of saved words
OUTPUT_FLAGS = declare(cython.int, TAGGING | KEEP_TERMS_WHOLE)


class TopCandidates(NamedTuple):
    keys: array[int]  # each is a hash >> 8
    log_frequency_ratios: array[float]


class ScoredTerm(NamedTuple):
    term: str
    occurrences: int
    weight: float  # its score as a keyword
    log_frequency_ratio: float  # ln(its frequency in this text / that in general text)
    max_neighbor_ratio: float  # the fraction of its most frequent neighbor, on either side


@cfunc
def make_count_records(
    owner: Any, data: bytes, output_flags: cython.int, list_candidates: CandidateLister
) -> bytearray:
    """Return a record with the count 1 for each candidate in the valid UTF-8 `data`.

    `owner` is a CandidateFinderOwner, whose `word_count` and `saved_words` are updated.
    """
    finder, cursor = configure_finder(owner, output_flags), get_buffer_pointer(data)
    end, result = cursor + len(data), bytearray()
    capacity = RECORD_BATCH_SIZE + MAX_TERM_WORDS * BUFFER_LENGTH
    batch = allocate_zeros(capacity * cython.sizeof(KeyValueRecord), False)
    records = cast(pointer[KeyValueRecord], get_buffer_pointer(batch))
    word_batch = allocate_zeros(4 * (WORD_BATCH_SIZE + 2 * BUFFER_LENGTH), False)
    words_start = cast(u32p, get_buffer_pointer(word_batch))
    saves_words: bint = owner.saved_words is not None
    candidates = finder[0].candidates
    word_count: isize = 0
    while cursor < end:
        count: isize = 0
        words_end = words_start
        with nogil:
            while (
                count < RECORD_BATCH_SIZE
                and words_end < words_start + WORD_BATCH_SIZE
                and read_next_tokens(finder, address(cursor), end)
            ):
                words_end = save_words(finder, words_end) if saves_words else words_end
                word_count += finder[0].buffer[0].token_count
                for k in range(list_candidates(finder)):
                    records[count].key = candidates[k].hash >> 8 << 8 | candidates[k].surprisal
                    records[count].value = 1
                    count += 1
        result += batch[: count * cython.sizeof(KeyValueRecord)]
        if saves_words:
            owner.saved_words += word_batch[: 4 * (words_end - words_start)]
    owner.word_count += word_count
    return result


@cfunc
@inline
@nogil
@exceptval(check=False)
def compute_log_frequency_ratio(record: KeyValueRecord, word_count: float) -> float:
    surprisal: float = (record.key & 255) / cast(cython.double, SURPRISAL_SCALE)
    return log(record.value / (word_count + 1)) + surprisal


@cfunc
@inline
@nogil
@exceptval(check=False)
def ranks_lower(first: RankedCandidate, second: RankedCandidate) -> bint:
    return first.score < second.score or (first.score == second.score and first.key < second.key)


@cfunc
@nogil
@exceptval(check=False)
def replace_heap_root(heap: pointer[RankedCandidate], size: isize, entry: RankedCandidate) -> void:
    """Replace the lowest entry of a binary min-heap by `entry`."""
    index: isize = 0
    while 2 * index + 1 < size:
        child: isize = 2 * index + 1
        child += child + 1 < size and ranks_lower(heap[child + 1], heap[child])
        if not ranks_lower(heap[child], entry):
            break
        heap[index], index = heap[child], child
    heap[index] = entry


def select_top_candidates(
    summed_records: Iterable[bytes], word_count: float, max_count: isize
) -> TopCandidates:
    """Return the top candidates by count times log frequency ratio.

    The heap is a C array, since one of tuples takes 7 MiB, which the process does not get back.
    """
    memory = bytearray(max_count * cython.sizeof(RankedCandidate))  # unused entries have score 0
    heap, entry = (
        cast(pointer[RankedCandidate], get_buffer_pointer(memory)),
        declare(RankedCandidate),
    )
    for chunk in summed_records:
        records = cast(pointer[KeyValueRecord], get_buffer_pointer(chunk))
        for i in range(len(chunk) // cython.sizeof(KeyValueRecord)):
            entry.log_ratio = compute_log_frequency_ratio(records[i], word_count)
            entry.score, entry.key = (
                records[i].value * max(entry.log_ratio, 0.1),
                records[i].key >> 8,
            )
            if entry.score > heap[0].score:
                replace_heap_root(heap, max_count, entry)
    selected = TopCandidates(array("Q"), array("d"))
    for i in range(max_count):
        if heap[i].score:
            selected.keys.append(heap[i].key)
            selected.log_frequency_ratios.append(heap[i].log_ratio)
    return selected


@cfunc
@inline
@nogil
@exceptval(check=False)
def update_statistics(
    statistics: pointer[TermStatistics],
    finder: pointer[CandidateFinder],
    ngram: Candidate,
    block_index: u64,
) -> void:
    source, tokens = finder[0].buffer[0].text.source, finder[0].buffer[0].tokens
    acquire_lock(address(statistics[0].lock))
    if update_earliest(address(statistics[0].earliest), block_index):
        initialize_term(address(statistics[0].term), finder, ngram)
    record_occurrence(address(statistics[0].term), finder, ngram)
    for side in range(2):  # before and after
        neighbor: isize = ngram.last + 1 if side else ngram.first - 1
        left: isize = neighbor - side  # the first of the two adjacent tokens
        is_free: bint = (
            not finder[0].coarse_tags[neighbor] or tokens[left].stop != tokens[left + 1].start
        )
        code_point = source[tokens[ngram.last].stop if side else tokens[ngram.first].start - 1]
        record_neighbor(statistics[0].neighbors + side, code_point, is_free)
    release_lock(address(statistics[0].lock))


@cython.final
@cclass
class TermCollector:
    """The statistics of a text's terms. Threads share it, each with its CandidateFinderOwner."""

    owned_buffers: list[object]
    weights: f64p
    ids: IdTable
    log_frequency_ratios: list[float]  # these two are by id, from 1
    statistics: pointer[TermStatistics]

    def __init__(self, weights: array[float]) -> None:
        self.owned_buffers = []
        self.weights = cast(f64p, retain_buffer(self.owned_buffers, weights))

    def count_candidates(self, owner: CandidateFinderOwner, data: bytes) -> bytearray:
        """Run the first pass over `data`."""
        return make_count_records(owner, data, OUTPUT_FLAGS, find_candidates)

    def select_candidates(self, selected: TopCandidates) -> None:
        """Allocate statistics for the result of `select_top_candidates`."""
        self.ids = create_id_table(self.owned_buffers, allocate_zeros, len(selected.keys))
        self.log_frequency_ratios = [0.0]
        for key, log_ratio in zip(selected.keys, selected.log_frequency_ratios, strict=True):
            if find_id(address(self.ids), key, True) == len(self.log_frequency_ratios):
                self.log_frequency_ratios.append(log_ratio)
        memory = allocate_zeros(len(self.log_frequency_ratios) * cython.sizeof(TermStatistics))
        self.statistics = cast(pointer[TermStatistics], retain_buffer(self.owned_buffers, memory))

    def collect_statistics(
        self, owner: CandidateFinderOwner, saved_words: bytes, block_index: u64
    ) -> None:
        """Run the second pass over the `saved_words` of one block."""
        finder = configure_finder(owner, OUTPUT_FLAGS)
        cursor = cast(u32p, get_buffer_pointer(saved_words))
        end = cursor + len(saved_words) // 4
        with nogil:
            while cursor < end:
                cursor = restore_words(finder, cursor)
                self.record_candidates(finder, find_candidates(finder), block_index)

    @cfunc
    @nogil
    @exceptval(check=False)
    def record_candidates(
        self, finder: pointer[CandidateFinder], count: isize, block_index: u64
    ) -> void:
        """Update the statistics of the selected candidates, which are prefetched in batches."""
        term_ids = declare(u32s[32])
        for batch_index in range((count + 31) // 32):
            batch, size = finder[0].candidates + 32 * batch_index, min(count - 32 * batch_index, 32)
            for k in range(size):
                term_ids[k] = find_id(address(self.ids), batch[k].hash >> 8, False)
                statistics = self.statistics + term_ids[k]
                for line in range(cython.sizeof(TermStatistics) // 64 + 1):
                    prefetch(cast(u8p, statistics) + 64 * line)
            for k in range(size):
                if term_ids[k]:
                    update_statistics(self.statistics + term_ids[k], finder, batch[k], block_index)

    def get_results(self) -> Iterator[ScoredTerm]:
        for term_id in range(1, len(self.log_frequency_ratios)):
            term = address(self.statistics[term_id].term)
            before = self.statistics[term_id].neighbors + 0
            after = before + 1
            yield ScoredTerm(
                to_string(term[0].surface, term[0].length),
                term[0].count,
                score_term(term, self.weights),
                self.log_frequency_ratios[term_id],
                max(compute_max_neighbor_ratio(before), compute_max_neighbor_ratio(after)),
            )
