"""Collects the candidate new words of a whole text, in the two passes of two_pass.py.

A candidate is a word or a short word n-gram that is not in the vocabulary of general text. The
model may segment each occurrence differently, so the second pass matches characters, not tokens.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import cython
from cython import (
    address, bint, cast, cclass, cfunc, declare, exceptval, inline, nogil, pointer, void,
)  # fmt: skip
from cython.cimports.hmmtools.decoder._forward_backward import compute_span_probability
from cython.cimports.hmmtools.decoder.types import ENDS_WORD, STARTS_WORD, TEXT_START
from cython.cimports.hmmtools.native.id_table import IdTable, create_id_table, find_id
from cython.cimports.hmmtools.native.spinlock import (
    acquire_lock, increment_atomically, release_lock, update_earliest,
)  # fmt: skip
from cython.cimports.hmmtools.native.types import (
    get_buffer_pointer, isize, retain_buffer, scale_to_range, u32, u64, u64p, u8p,
)  # fmt: skip
from cython.cimports.hmmtools.native.unicode import KATAKANA, NUMERAL, PLAIN
from cython.cimports.hmmtools.segmentation.types import CONFIDENCE, KEEP_TERMS_WHOLE, TAGGING
from cython.cimports.hmmtools.terms._candidates import configure_finder, read_next_tokens
from cython.cimports.hmmtools.terms._term_statistics import make_count_records
from cython.cimports.hmmtools.terms.branching_entropy import (
    compute_branching_entropy, compute_max_neighbor_ratio, record_neighbor,
)  # fmt: skip
from cython.cimports.hmmtools.terms.statistics_types import MAX_NEW_WORD_LENGTH, NewWordStatistics
from cython.cimports.hmmtools.terms.types import (
    MAX_TERM_WORDS, OOV_SURPRISAL, SURPRISAL_SCALE, Candidate, CandidateFinder, Vocabulary,
    hash_span, to_string,
)  # fmt: skip
from cython.cimports.hmmtools.terms.vocabulary_table import get_surprisal
from cython.cimports.libc.string import memcpy, memset

from hmmtools.native.memory import allocate_zeros
from hmmtools.terms._candidates import CandidateFinderOwner
from hmmtools.terms._term_statistics import TopCandidates

WORD_COUNTER_COUNT = declare(u64, 1 << 20)  # words whose hashes collide share a counter
FILTER_BITS = declare(u64, 20)  # the top bits of a hash that index `hash_filter`
# Tuned on parts of People's Daily. Surprisals are in quarters of a nat.
MAX_NGRAM_LENGTH = declare(isize, 5)  # characters in a new word that the model splits
FUNCTION_WORD_SURPRISAL = declare(isize, 21)  # below it are function words, such as 的 and 在
COMMON_WORD_SURPRISAL = declare(isize, 52)  # a new word should not overlap a word below it


class EdgeWord(NamedTuple):
    """The first or the last word in the model's first segmentation of a candidate."""

    size: int  # characters
    surprisal: float  # nats
    coarse_tag: int
    fraction: float  # of its occurrences in the text that are in the candidate
    character_surprisal: float  # of the candidate's outer character, as a word
    branching_entropy: float  # of the candidate's neighbors on this side
    max_neighbor_ratio: float


class NewWordFeatures(NamedTuple):
    """A NewWordStatistics struct, with its counts divided by the number of occurrences."""

    term: str
    occurrences: int
    whole_fraction: float
    aligned_fraction: float
    overlap_fraction: float
    probability: float
    word_count: int
    edge_words: tuple[EdgeWord, EdgeWord]


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_component(finder: pointer[CandidateFinder], index: isize) -> bint:
    """Return whether there is a token at `index` that can be a part of a new word."""
    if index >= finder[0].buffer[0].token_count:
        return False
    token, source = finder[0].buffer[0].tokens[index], finder[0].buffer[0].text.source
    symbol_table = finder[0].buffer[0].config[0].symbol_table
    classes: u32 = (symbol_table[source[token.start]] | symbol_table[source[token.stop - 1]]) >> 16
    is_complete: bint = token.flags == STARTS_WORD | ENDS_WORD
    is_plain: bint = classes in (PLAIN, NUMERAL, KATAKANA) and is_complete
    return is_plain and finder[0].surprisals[index] >= FUNCTION_WORD_SURPRISAL


@cfunc
@nogil
@exceptval(check=False)
def find_new_word_candidates(finder: pointer[CandidateFinder]) -> isize:
    """List the unknown words and n-grams, and return their number.

    An n-gram must contain a word of one character, since the model segments longer words well.
    """
    tokens, source = finder[0].buffer[0].tokens, finder[0].buffer[0].text.source
    folds = finder[0].vocabulary.folds
    count: isize = 0
    for first in range(finder[0].buffer[0].token_count):
        ngram = declare(Candidate)
        ngram.hash, ngram.surprisal = 0, OOV_SURPRISAL
        has_single_character: bint = False
        for last in range(first, first + MAX_TERM_WORDS):
            if not is_component(finder, last):
                break
            if last > first and tokens[last].start != tokens[last - 1].stop:
                break
            token, length = tokens[last], tokens[last].stop - tokens[first].start
            if length > (MAX_NGRAM_LENGTH if last > first else MAX_NEW_WORD_LENGTH):
                break
            ngram.hash = hash_span(ngram.hash, folds, source, token.start, token.stop)
            has_single_character |= token.stop - token.start == 1
            if length > 1 and (has_single_character or last == first):
                finder[0].candidates[count] = ngram
                count += get_surprisal(finder[0].vocabulary, ngram.hash) == OOV_SURPRISAL
    return count


@cfunc
@inline
@nogil
@exceptval(check=False)
def record_segmentation(
    finder: pointer[CandidateFinder], word: pointer[NewWordStatistics], first: isize, last: isize
) -> void:
    """Record that the model segmented `word` into the tokens from `first` to `last`."""
    tokens = finder[0].buffer[0].tokens
    word[0].word_count = last - first + 1
    for side in range(2):
        k = last if side else first
        word[0].edge_hashes[side] = finder[0].hashes[k]
        word[0].edge_lengths[side] = tokens[k].stop - tokens[k].start
        word[0].edge_surprisals[side] = finder[0].surprisals[k]
        word[0].edge_coarse_tags[side] = finder[0].coarse_tags[k]


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_inside_common_word(finder: pointer[CandidateFinder], boundary: isize) -> bint:
    """Test whether the token around `boundary`, or the bigram across it, is a common word."""
    vocabulary, source = finder[0].vocabulary, finder[0].buffer[0].text.source
    bigram_hash = hash_span(0, vocabulary.folds, source, boundary - 1, boundary + 1)
    token_surprisal = finder[0].surprisals[finder[0].token_indices[boundary] - 1]
    return min(token_surprisal, get_surprisal(vocabulary, bigram_hash)) < COMMON_WORD_SURPRISAL


@cfunc
@nogil
@exceptval(check=False)
def record_match(
    finder: pointer[CandidateFinder],
    word: pointer[NewWordStatistics],
    start: isize,
    end: isize,
    line_number: u64,
) -> void:
    """Update `word` with its occurrence at the characters from `start` to `end`."""
    buffer, token_indices = finder[0].buffer, finder[0].token_indices
    source, tokens = buffer[0].text.source, buffer[0].tokens
    first, last = token_indices[start] - 1, token_indices[end - 1] - 1
    starts_token: bint = tokens[first].start == start
    ends_token: bint = tokens[last].stop == end
    acquire_lock(address(word[0].lock))
    if update_earliest(address(word[0].earliest), line_number):
        word[0].length = end - start
        memcpy(word[0].surface, source + start, 4 * (end - start))
    if starts_token and ends_token:
        word[0].aligned_count += 1
        word[0].whole_count += first == last
        # A segmentation into several tokens is more informative, so it sorts first.
        is_whole: u64 = first == last
        if update_earliest(address(word[0].earliest_aligned), is_whole << 62 | line_number):
            record_segmentation(finder, word, first, last)
    overlaps_start: bint = not starts_token and is_inside_common_word(finder, start)
    overlaps_end: bint = not ends_token and is_inside_common_word(finder, end)
    word[0].overlap_count += overlaps_start or overlaps_end
    if buffer[0].text.code_points == source:  # otherwise the lattice has other indices
        probability = compute_span_probability(buffer[0].lattice, start, end)
        word[0].probability_sum += cast(u64, 1e6 * probability)
    for side in range(2):  # before and after
        neighbor: isize = end if side else start - 1
        token_number = token_indices[neighbor]
        is_free: bint = not token_number or not is_component(finder, token_number - 1)
        record_neighbor(word[0].neighbors + side, source[neighbor], is_free)
    word[0].count += 1
    release_lock(address(word[0].lock))


@cython.final
@cclass
class NewWordCollector:
    """The statistics of a text's new words. It has the same methods as TermCollector."""

    owned_buffers: list[object]
    word_counts: u64p  # of all tokens, by hash
    ids: IdTable
    statistics: pointer[NewWordStatistics]  # by id, from 1
    hash_filter: u8p  # by the top bits of a hash: whether any candidate has them

    def count_candidates(self, owner: CandidateFinderOwner, data: bytes) -> bytearray:
        # No output flags are set, since only the second pass needs tags.
        return make_count_records(owner, data, 0, find_new_word_candidates)

    def select_candidates(self, selected: TopCandidates) -> None:
        owned_buffers = self.owned_buffers = []
        counters = allocate_zeros(8 * WORD_COUNTER_COUNT, False)
        self.word_counts = cast(u64p, retain_buffer(owned_buffers, counters))
        self.hash_filter = cast(u8p, retain_buffer(owned_buffers, allocate_zeros(1 << FILTER_BITS)))
        self.ids = create_id_table(owned_buffers, allocate_zeros, len(selected.keys))
        for key in selected.keys:
            find_id(address(self.ids), key, True)
            self.hash_filter[key >> 56 - FILTER_BITS] = True
        memory = allocate_zeros((len(selected.keys) + 1) * cython.sizeof(NewWordStatistics))
        self.statistics = cast(pointer[NewWordStatistics], retain_buffer(owned_buffers, memory))

    @cfunc
    @nogil
    @exceptval(check=False)
    def scan_buffer(self, finder: pointer[CandidateFinder], line_number: u64) -> void:
        """Count the buffer's tokens, and record each substring that is a selected candidate."""
        buffer, token_indices = finder[0].buffer, finder[0].token_indices
        folds = finder[0].vocabulary.folds
        memset(token_indices, 0, 2 * (buffer[0].source_end + 1))
        for k in range(buffer[0].token_count):
            counter_index = scale_to_range(finder[0].hashes[k], WORD_COUNTER_COUNT)
            increment_atomically(self.word_counts + counter_index)
            for i in range(buffer[0].tokens[k].start, buffer[0].tokens[k].stop):
                token_indices[i] = k + 1
        for start in range(TEXT_START, buffer[0].source_end):
            hash: u64 = 0
            for end in range(start + 1, start + MAX_NEW_WORD_LENGTH + 1):
                if not token_indices[end - 1]:
                    break
                hash = hash_span(hash, folds, buffer[0].text.source, end - 1, end)
                if self.hash_filter[hash >> 64 - FILTER_BITS]:
                    if word_id := find_id(address(self.ids), hash >> 8, False):
                        record_match(finder, self.statistics + word_id, start, end, line_number)

    def collect_statistics(
        self, owner: CandidateFinderOwner, data: bytes, line_number: u64
    ) -> None:
        finder = configure_finder(owner, TAGGING | KEEP_TERMS_WHOLE | CONFIDENCE)
        cursor = get_buffer_pointer(data)
        end = cursor + len(data)
        with nogil:
            while read_next_tokens(finder, address(cursor), end):
                self.scan_buffer(finder, line_number)

    @cfunc
    def make_edge_word(
        self, word: pointer[NewWordStatistics], side: isize, vocabulary: Vocabulary
    ) -> EdgeWord:
        """Return the first word of the candidate for `side` 0, and the last for 1."""
        index = side * (word[0].length - 1)
        counter_index = scale_to_range(word[0].edge_hashes[side], WORD_COUNTER_COUNT)
        edge_count = self.word_counts[counter_index]
        character_hash = hash_span(0, vocabulary.folds, word[0].surface, index, index + 1)
        return EdgeWord(
            word[0].edge_lengths[side],
            word[0].edge_surprisals[side] / cast(cython.double, SURPRISAL_SCALE),
            word[0].edge_coarse_tags[side],
            min(cast(cython.double, word[0].count) / max(edge_count, 1), 1),
            get_surprisal(vocabulary, character_hash) / cast(cython.double, SURPRISAL_SCALE),
            compute_branching_entropy(word[0].neighbors + side),
            compute_max_neighbor_ratio(word[0].neighbors + side),
        )

    def get_results(
        self, owner: CandidateFinderOwner, min_count: isize
    ) -> Iterator[NewWordFeatures]:
        """Yield the candidates with at least `min_count` occurrences."""
        vocabulary = configure_finder(owner, 0)[0].vocabulary
        for word_id in range(1, self.ids.count + 1):
            word = self.statistics + word_id
            count: float = word[0].count
            if count >= min_count:
                first_word = self.make_edge_word(word, 0, vocabulary)
                last_word = self.make_edge_word(word, 1, vocabulary)
                yield NewWordFeatures(
                    to_string(word[0].surface, word[0].length),
                    word[0].count,
                    word[0].whole_count / count,
                    word[0].aligned_count / count,
                    word[0].overlap_count / count,
                    word[0].probability_sum / 1e6 / count,
                    word[0].word_count,
                    (first_word, last_word),
                )
