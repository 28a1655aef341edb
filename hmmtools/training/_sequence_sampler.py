"""Samples segmented text from counts of labeled trigrams, with a seeded Markov chain.

Consecutive trigrams share two symbols and three boundary bits, which are the chain's state. Drawing
each transition in proportion to its count visits the trigrams as often as the corpus did. In a
small corpus, where few states have several transitions, it reproduces the sentences.

A transition's key holds, from the highest bits: whether it is from a word list, two symbols and
three boundary bits (together the state), then the third symbol and the last boundary bit.
"""

from collections.abc import Iterable

import cython
from cython import bint, cast, cclass, cfunc, declare, exceptval, inline, nogil, pointer, void
from cython.cimports.hmmtools.decoder.types import TEXT_START, Text
from cython.cimports.hmmtools.io.key_value_record import KeyValueRecord
from cython.cimports.hmmtools.model.table_layout import STATE_COUNT
from cython.cimports.hmmtools.native.types import (
    get_buffer_pointer, isize, scale_to_range, u32, u64,
)  # fmt: skip
from cython.cimports.hmmtools.native.unicode import SENTENCE_BOUNDARY, UNKNOWN_CONTEXT
from cython.cimports.hmmtools.training.types import LabeledTrigram, MarkovChain, Transition

from hmmtools.io._radix_sort import sort_records
from hmmtools.native.memory import allocate_zeros

STATE_SHIFT = declare(isize, 17)
DICTIONARY_SHIFT = declare(isize, 52)
MAX_TOTAL_COUNT = declare(cython.double, 2e9)  # the sum of all counts after scaling


@cfunc
@inline
@nogil
@exceptval(check=False)
def make_state(from_dictionary: u64, first: u64, second: u64, boundaries: u64) -> u64:
    return from_dictionary << 35 | first << 19 | second << 3 | boundaries


@cfunc
@inline
@nogil
@exceptval(check=False)
def get_next_state(key: u64) -> u64:
    from_dictionary, second, third = key >> DICTIONARY_SHIFT, key >> 20 & 0xFFFF, key >> 1 & 0xFFFF
    if third in (SENTENCE_BOUNDARY, UNKNOWN_CONTEXT):  # the next sentence or entry starts
        return make_state(from_dictionary, third, third, STATE_COUNT - 1)
    return make_state(from_dictionary, second, third, (key >> STATE_SHIFT & 3) << 1 | key & 1)


@cfunc
@inline
@nogil
@exceptval(check=False)
def find_lower_bound(chain: pointer[MarkovChain], state: u64, low: isize, high: isize) -> isize:
    """Return the first index in [low, high) whose state is at least `state`, or `high`."""
    while low < high:
        middle = (low + high) // 2
        if chain[0].transitions[middle].key >> STATE_SHIFT < state:
            low = middle + 1
        else:
            high = middle
    return low


@cfunc
@inline
@nogil
@exceptval(check=False)
def draw_transition(chain: pointer[MarkovChain], low: isize, high: isize) -> isize:
    """Return an index in [low, high), drawn in proportion to the counts."""
    transitions = chain[0].transitions
    chain[0].seed = chain[0].seed * cast(u64, 6364136223846793005) + 1
    preceding_count: u64 = transitions[low - 1].cumulative_count if low else 0
    target = preceding_count + scale_to_range(
        chain[0].seed, transitions[high - 1].cumulative_count - preceding_count
    )
    while low < high - 1:
        middle = (low + high - 1) // 2
        if transitions[middle].cumulative_count <= target:
            low = middle + 1
        else:
            high = middle + 1
    return low


@cfunc
@inline
@nogil
@exceptval(check=False)
def advance_chain(chain: pointer[MarkovChain]) -> bint:
    """Advance to a randomly drawn next transition. Return False if there is none."""
    transitions, count = chain[0].transitions, chain[0].count
    low: isize = transitions[chain[0].current_index].next_index
    if low == count:
        return False
    state = transitions[low].key >> STATE_SHIFT
    stride: isize = 1
    while low + stride < count and transitions[low + stride].key >> STATE_SHIFT == state:
        stride *= 2
    high = find_lower_bound(chain, state + 1, low + stride // 2, min(low + stride, count))
    chain[0].current_index = draw_transition(chain, low, high)
    return True


@cfunc
@nogil
@exceptval(check=False)
def sample_sequence(
    chain: pointer[MarkovChain], text: pointer[Text], max_length: isize, from_dictionary: bint
) -> isize:
    """Write two context symbols and up to `max_length` more with their boundaries to `text`.

    Return the number of symbols after the context.
    """
    symbols, boundaries = text[0].symbols, text[0].boundaries
    low: isize = chain[0].dictionary_start if from_dictionary else 0
    high: isize = chain[0].count if from_dictionary else chain[0].dictionary_start
    chain[0].current_index = draw_transition(chain, low, high)
    key = chain[0].transitions[chain[0].current_index].key
    symbols[0], symbols[1] = key >> 36 & 0xFFFF, key >> 20 & 0xFFFF
    for i in range(3):
        boundaries[i] = key >> 19 - i & 1
    for i in range(TEXT_START, TEXT_START + max_length):
        key = chain[0].transitions[chain[0].current_index].key
        symbols[i], boundaries[i + 1] = key >> 1 & 0xFFFF, key & 1
        if not advance_chain(chain):
            return i + 1 - TEXT_START
    return max_length


@cfunc
@nogil
@exceptval(check=False)
def reweight_dictionary(
    chain: pointer[MarkovChain], records: pointer[KeyValueRecord], entry_starts: bint
) -> void:
    """Set each dictionary transition's count to the number of entries that continue from it.

    All entries are then sampled about equally often. The counts derive from the following
    transitions, so call this first for those inside entries and then with `entry_starts`.
    """
    start, count = chain[0].dictionary_start, chain[0].count
    for i in range(start, count):
        key = records[i].key
        is_start: bint = key >> 20 & 0xFFFF == UNKNOWN_CONTEXT
        if key >> 1 & 0xFFFF != UNKNOWN_CONTEXT and is_start == entry_starts:
            low = find_lower_bound(chain, get_next_state(key), start, count)
            records[i].value = 0
            for k in range(low, find_lower_bound(chain, get_next_state(key) + 1, low, count)):
                records[i].value += records[k].value if entry_starts else 1


@cclass
class MarkovChainBuilder:
    """Builds a MarkovChain in `buffer`, and owns the array of transitions that it points to."""

    buffer = declare(bytearray, visibility="readonly")
    transition_buffer: memoryview
    record_count: isize

    def __init__(self, capacity: isize) -> None:
        self.buffer = bytearray(cython.sizeof(MarkovChain))
        self.transition_buffer = allocate_zeros(capacity * cython.sizeof(Transition))

    def add_trigrams(self, middle: u64, chunks: Iterable[bytearray], min_count: float) -> None:
        """Add the trigrams of one `middle` symbol that reach `min_count`, up to the capacity."""
        records = cast(pointer[KeyValueRecord], get_buffer_pointer(self.transition_buffer))
        capacity: isize = len(self.transition_buffer) // cython.sizeof(KeyValueRecord)
        is_padding: bint = middle in (SENTENCE_BOUNDARY, UNKNOWN_CONTEXT)
        for chunk in chunks:
            for i in range(len(chunk) // cython.sizeof(LabeledTrigram)):
                trigram = cast(pointer[LabeledTrigram], get_buffer_pointer(chunk))[i]
                if trigram.count >= min_count and self.record_count < capacity:
                    boundaries: u64 = (
                        STATE_COUNT - 1 if is_padding else trigram.transition_index >> 1
                    )
                    state = make_state(
                        trigram.is_dictionary_entry, trigram.left, middle, boundaries
                    )
                    record = records + self.record_count
                    record[0].key = (
                        state << STATE_SHIFT | trigram.right << 1 | trigram.transition_index & 1
                    )
                    record[0].value = (
                        1 if trigram.is_dictionary_entry else cast(u64, min(trigram.count, 1e12))
                    )
                    self.record_count += 1

    def link_transitions(self) -> tuple[int, int]:
        """Sort and link the transitions. Return how many are from sentences and from word lists."""
        chain = cast(pointer[MarkovChain], get_buffer_pointer(self.buffer))
        records = cast(pointer[KeyValueRecord], get_buffer_pointer(self.transition_buffer))
        size: isize = self.record_count * cython.sizeof(KeyValueRecord)
        count: isize = sort_records(self.transition_buffer, size, False)
        count //= cython.sizeof(KeyValueRecord)
        transitions = chain[0].transitions = cast(pointer[Transition], records)
        chain[0].count = count
        chain[0].dictionary_start = find_lower_bound(chain, make_state(1, 0, 0, 0), 0, count)
        reweight_dictionary(chain, records, False)
        reweight_dictionary(chain, records, True)
        total: float = 1
        for i in range(count):
            total += records[i].value
        cumulative_count: u32 = 0
        for i in range(count):
            cumulative_count += cast(
                u32, max(records[i].value * min(MAX_TOTAL_COUNT / total, 1), 1)
            )
            state = get_next_state(transitions[i].key)
            next_index = find_lower_bound(chain, state, 0, count)
            has_next: bint = (
                next_index < count and transitions[next_index].key >> STATE_SHIFT == state
            )
            transitions[i].cumulative_count = cumulative_count
            transitions[i].next_index = next_index if has_next else count
        return chain[0].dictionary_start, count - chain[0].dictionary_start
