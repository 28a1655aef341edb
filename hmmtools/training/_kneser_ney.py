"""Interpolated Kneser-Ney estimates of P(character, label | the previous two), as additive costs.

The log probability is split into a term for the character, a log ratio for a seen bigram and one
for a seen trigram. The back-off weight of a context goes into that context's own record, so a
missing record counts as zero. A trigram's estimate needs only the group of trigrams with its middle
character, so memory depends on the size of the alphabet alone.

A `state` is the three boundary bits around two characters: the first BMES label is `state >> 1` and
the second `state & 3`. The classifier's weights are added to the log probabilities, and
model/_quantization.py rounds the sums.
"""

import cython
from cython import address, bint, cast, cclass, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.hmmtools.io.key_value_record import KeyValueRecord
from cython.cimports.hmmtools.model._quantization import (
    quantize_cost_reduction, quantize_costs, quantize_importance,
)  # fmt: skip
from cython.cimports.hmmtools.model.features import FEATURE_SIZE
from cython.cimports.hmmtools.model.table_layout import (
    POSITION_COUNT, STATE_COUNT, TRANSITION_COUNT, TYPE_PATTERN_COUNT, make_ngram_key,
)  # fmt: skip
from cython.cimports.hmmtools.native.types import (
    copy_bytes, doubles, f32p, f64p, get_buffer_pointer, isize, retain_buffer, u16p, u64, u8p,
)  # fmt: skip
from cython.cimports.hmmtools.native.unicode import NO_SYMBOL, SENTENCE_BOUNDARY, UNKNOWN_CONTEXT
from cython.cimports.hmmtools.training.types import LabeledTrigram
from cython.cimports.libc.math import log
from cython.cimports.libc.string import memset

from hmmtools.native.memory import allocate_zeros

# Offsets into a neighbor's statistics, in doubles: three arrays by state, and two scalars.
CONTINUATIONS = declare(isize, 0)  # as right neighbor: its distinct left contexts
TOTAL = declare(isize, 8)  # as left neighbor: its count
BACKOFF_MASS = declare(isize, 16)  # as left neighbor: the sum of its discounts
IMPORTANCE = declare(isize, 24)  # as right neighbor: the importance of its trigrams
IS_ACTIVE = declare(isize, 25)
NEIGHBOR_SIZE = declare(isize, 26)

# The constants below were tuned on a held-out part of People's Daily, and on the development sets
# of GSDSimp and Thai TUD.

# The discount is BASE_DISCOUNT for a count of 1, and rises linearly up to a maximum.
BASE_DISCOUNT = declare(cython.double, 0.8)
TRIGRAM_DISCOUNT_SLOPE = declare(cython.double, 0.5)
BIGRAM_DISCOUNT_SLOPE = declare(cython.double, 0.2)
MAX_TRIGRAM_DISCOUNT = declare(cython.double, 1.7)
MAX_BIGRAM_DISCOUNT = declare(cython.double, 1.2)

# At a confidence of 1: the classifier's weight, the matching increase in the trigrams' weight, and
# the importance below which a trigram is dropped (as is a singleton that was well predicted).
CLASSIFIER_WEIGHT = declare(cython.double, 0.6)
TRIGRAM_BOOST = declare(cython.double, 0.2)
MIN_IMPORTANCE = declare(cython.double, 0.2)

PRIOR = declare(cython.double, 1)  # a character's pseudocount, with the labels of its type

DICTIONARY_FRACTION = declare(cython.double, 0.02)  # of an entry's count, for its first label

# A trigram's importance is count * (prediction_error + ERROR_OFFSET). A bigram's is the sum over
# its trigrams times BIGRAM_IMPORTANCE_FACTOR, since it also serves unseen trigrams.
ERROR_OFFSET = declare(cython.double, 0.1)
BIGRAM_IMPORTANCE_FACTOR = declare(cython.double, 3)


@cfunc
@inline
@nogil
@exceptval(check=False)
def compute_trigram_discount(count: float) -> float:
    return min(BASE_DISCOUNT + TRIGRAM_DISCOUNT_SLOPE * (count - 1), MAX_TRIGRAM_DISCOUNT)


@cfunc
@inline
@nogil
@exceptval(check=False)
def compute_bigram_discount(count: float) -> float:
    return (
        min(BASE_DISCOUNT + BIGRAM_DISCOUNT_SLOPE * (count - 1), MAX_BIGRAM_DISCOUNT)
        if count
        else 0
    )


@cython.final
@cclass
class Smoother:
    """Reads each group of trigrams twice, with `add_trigrams` before and `end_group` after.

    The first pass calls `count_characters` and ends with `normalize_counts`. The second calls
    `start_records`, `make_trigram_records` and `make_bigram_records`.
    """

    owned_buffers: list[object]
    character_types: bytes
    neighbors: f64p
    active_symbols: u16p  # the symbols that are neighbors in this group
    active_count: isize
    emissions: f64p  # [symbol][label]: counts, and once normalized P(symbol | label)
    # [state]: counts, and once normalized P(second label | first label)
    transitions = declare(doubles[8])
    backoff: f64p  # [symbol][label]: the back-off weight of P(next | symbol, label)
    backoff_mass = declare(doubles[4])  # [label of the middle character]: the sum of the discounts
    trigram: KeyValueRecord  # the trigram being accumulated
    trigram_importance: float
    trigram_counts = declare(doubles[16])
    trigram_weight: float
    classifier_weight: float
    min_importance: float

    def __init__(self, character_types: bytes, confidence: float, refine: bint) -> None:
        """`confidence` in the classifier is from 0 to 1; its weights are added only if `refine`."""
        self.character_types = character_types
        buffers = self.owned_buffers = []
        symbol_count: isize = len(character_types)
        neighbor_buffer = allocate_zeros(8 * NEIGHBOR_SIZE * symbol_count)
        self.neighbors = cast(f64p, retain_buffer(buffers, neighbor_buffer))
        self.active_symbols = cast(u16p, retain_buffer(buffers, allocate_zeros(2 * symbol_count)))
        self.emissions = cast(f64p, retain_buffer(buffers, allocate_zeros(8 * 4 * symbol_count)))
        self.backoff = cast(f64p, retain_buffer(buffers, allocate_zeros(8 * 4 * symbol_count)))
        for i in range(4 * symbol_count):
            self.backoff[i] = 1
        self.trigram_weight = 1 + TRIGRAM_BOOST * confidence * refine
        self.classifier_weight = CLASSIFIER_WEIGHT * confidence * refine
        self.min_importance = MIN_IMPORTANCE * confidence

    @cfunc
    @inline
    @exceptval(check=False)
    def activate_neighbor(self, symbol: isize) -> f64p:
        """Mark `symbol` as a neighbor in the current group, and return its statistics."""
        neighbor = self.neighbors + NEIGHBOR_SIZE * symbol
        self.active_symbols[self.active_count] = symbol
        self.active_count += not neighbor[IS_ACTIVE]
        neighbor[IS_ACTIVE] = 1
        return neighbor

    def add_trigrams(self, middle: isize, chunk: bytearray) -> None:
        trigrams = cast(pointer[LabeledTrigram], get_buffer_pointer(chunk))
        for i in range(len(chunk) // cython.sizeof(LabeledTrigram)):
            if trigrams[i].right == UNKNOWN_CONTEXT:
                continue
            uses_raw_count: bint = middle == SENTENCE_BOUNDARY or trigrams[i].is_dictionary_entry
            right = self.activate_neighbor(trigrams[i].right) + (trigrams[i].transition_index & 7)
            right[CONTINUATIONS] += trigrams[i].count if uses_raw_count else 1
            if middle != SENTENCE_BOUNDARY and trigrams[i].left != UNKNOWN_CONTEXT:
                left = self.activate_neighbor(trigrams[i].left) + (
                    trigrams[i].transition_index >> 1
                )
                left[TOTAL] += trigrams[i].count
                left[BACKOFF_MASS] += compute_trigram_discount(trigrams[i].count)

    def end_group(self) -> None:
        for i in range(self.active_count):
            memset(self.neighbors + NEIGHBOR_SIZE * self.active_symbols[i], 0, 8 * NEIGHBOR_SIZE)
        self.active_count = 0

    def count_characters(self, middle: isize) -> None:
        """Count each right neighbor of the group once, and compute the back-off weights of
        `middle`.
        """
        totals = declare(doubles[4], [0, 0, 0, 0])
        backoff_mass = declare(doubles[4], [0, 0, 0, 0])
        for i in range(self.active_count):
            neighbor = self.neighbors + NEIGHBOR_SIZE * self.active_symbols[i]
            for state in range(STATE_COUNT):
                count = neighbor[CONTINUATIONS + state]
                if not count:
                    continue
                # The context of a dictionary entry is unknown, so the unigram level scores its
                # start.
                increment: float = DICTIONARY_FRACTION * count if middle == UNKNOWN_CONTEXT else 1
                self.emissions[4 * self.active_symbols[i] + (state & 3)] += increment
                self.transitions[state] += increment
                if middle == UNKNOWN_CONTEXT:
                    self.transitions[state & 3] += increment
                totals[state >> 1] += count
                backoff_mass[state >> 1] += compute_bigram_discount(count)
        for label in range(4):
            if totals[label] and middle != UNKNOWN_CONTEXT:
                self.backoff[4 * middle + label] = backoff_mass[label] / totals[label]

    def normalize_counts(self) -> None:
        """Convert the emission and transition counts to probabilities."""
        character_types = get_buffer_pointer(self.character_types)
        symbol_count = len(self.character_types)
        type_priors = declare(doubles[32], [0.25] * 32)  # [character type][label]
        totals = declare(doubles[4], [0, 0, 0, 0])
        for symbol in range(symbol_count):
            emissions = self.emissions + 4 * symbol
            for label in range(4):
                totals[label] += emissions[label] + PRIOR / 4
                type_priors[4 * character_types[symbol] + label] += emissions[label] / (
                    sum_labels(emissions) + 1e-9
                )
        for symbol in range(symbol_count):
            emissions = self.emissions + 4 * symbol
            prior = type_priors + 4 * character_types[symbol]
            for label in range(4):
                emissions[label] += PRIOR * prior[label] / sum_labels(prior)
                emissions[label] /= totals[label]
        for label in range(4):
            transition_row = self.transitions + 2 * label
            total = transition_row[0] + transition_row[1] + 2
            transition_row[0] = (transition_row[0] + 1) / total
            transition_row[1] = (transition_row[1] + 1) / total

    @cfunc
    @inline
    @exceptval(check=False)
    def compute_unigram_probability(self, symbol: isize, state: isize) -> float:
        return self.transitions[state] * self.emissions[4 * symbol + (state & 3)]

    @cfunc
    @inline
    @exceptval(check=False)
    def compute_bigram_ratio(self, right: isize, state: isize) -> float:
        """Return P(right | middle), divided by its value under pure back-off to the unigram."""
        count = self.neighbors[NEIGHBOR_SIZE * right + CONTINUATIONS + state]
        if not count:
            return 1
        discounted = (count - compute_bigram_discount(count)) / self.backoff_mass[state >> 1]
        return 1 + discounted / self.compute_unigram_probability(right, state)

    def start_records(self) -> None:
        """Prepare the current group for `make_trigram_records` and `make_bigram_records`."""
        memset(self.backoff_mass, 0, 32)
        for i in range(self.active_count):
            neighbor = self.neighbors + NEIGHBOR_SIZE * self.active_symbols[i]
            for state in range(STATE_COUNT):
                count = neighbor[CONTINUATIONS + state]
                self.backoff_mass[state >> 1] += compute_bigram_discount(count)

    @cfunc
    @exceptval(check=False)
    def flush_trigram(self, output: pointer[KeyValueRecord]) -> isize:
        """Write the accumulated trigram to `output`. Return 1 if it is to be kept, or else 0."""
        key = self.trigram.key
        left, middle, right = key >> 16 & 0xFFFF, key >> 32 & 0xFFFF, key >> 48
        output[0].key, output[0].value = key | quantize_importance(self.trigram_importance), 0
        if self.trigram_importance >= self.min_importance:
            left_neighbor = self.neighbors + NEIGHBOR_SIZE * left
            for transition in range(TRANSITION_COUNT):
                if not self.trigram_counts[transition]:
                    continue
                state = transition & 7
                bigram_probability = self.compute_bigram_ratio(
                    right, state
                ) * self.compute_unigram_probability(right, state)
                bigram_probability *= self.backoff[4 * middle + (state >> 1)]
                backoff_mass = left_neighbor[BACKOFF_MASS + (transition >> 1)]
                ratio = 1 + self.trigram_counts[transition] / backoff_mass / bigram_probability
                log_ratio = self.trigram_weight * log(ratio)
                output[0].value |= quantize_cost_reduction(log_ratio, transition)
        memset(self.trigram_counts, 0, 128)
        self.trigram_importance = 0
        return output[0].value != 0

    def make_trigram_records(self, middle: u64, chunk: bytearray) -> bytes:
        """Return the records that `chunk` completes. Their `prediction_error` must be set."""
        trigram_count: isize = len(chunk) // cython.sizeof(LabeledTrigram)
        buffer = bytearray((trigram_count + 1) * cython.sizeof(KeyValueRecord))
        trigrams = cast(pointer[LabeledTrigram], get_buffer_pointer(chunk))
        output = cast(pointer[KeyValueRecord], get_buffer_pointer(buffer))
        output_count: isize = 0
        for i in range(trigram_count):
            if trigrams[i].right == UNKNOWN_CONTEXT:
                continue
            importance: float = 1.0
            if not trigrams[i].is_dictionary_entry:
                importance = trigrams[i].count * (trigrams[i].prediction_error + ERROR_OFFSET)
            self.neighbors[NEIGHBOR_SIZE * trigrams[i].right + IMPORTANCE] += importance
            if middle == SENTENCE_BOUNDARY or trigrams[i].left == UNKNOWN_CONTEXT:
                continue
            key = make_ngram_key(trigrams[i].left, middle, trigrams[i].right)
            if key != self.trigram.key:
                output_count += self.flush_trigram(output + output_count)
                self.trigram.key = key
            discount = compute_trigram_discount(trigrams[i].count)
            self.trigram_counts[trigrams[i].transition_index] += trigrams[i].count - discount
            self.trigram_importance += importance
        return copy_bytes(output, output_count * cython.sizeof(KeyValueRecord))

    def make_bigram_records(self, middle: u64, weights: memoryview) -> bytes:
        """Return the group's last trigram record, and its part of each bigram's record.

        A bigram gets one part from the group of each of its characters, and the sort adds them.
        """
        buffer = bytearray((2 * self.active_count + 1) * cython.sizeof(KeyValueRecord))
        output = cast(pointer[KeyValueRecord], get_buffer_pointer(buffer))
        output_count: isize = self.flush_trigram(output)
        scores = declare(doubles[8])
        if middle != UNKNOWN_CONTEXT:
            for i in range(self.active_count):
                symbol: u64 = self.active_symbols[i]
                neighbor = self.neighbors + NEIGHBOR_SIZE * symbol
                feature = cast(f32p, get_buffer_pointer(weights)) + FEATURE_SIZE * 2 * symbol
                if neighbor[IMPORTANCE]:
                    for state in range(STATE_COUNT):
                        ratio = self.compute_bigram_ratio(symbol, state)
                        scores[state] = self.combine_scores(ratio, feature[FEATURE_SIZE + state])
                    importance = quantize_importance(
                        BIGRAM_IMPORTANCE_FACTOR * neighbor[IMPORTANCE]
                    )
                    key = make_ngram_key(NO_SYMBOL, middle, symbol)
                    output[output_count].key = key | importance
                    quantize_costs(
                        scores, STATE_COUNT, cast(u8p, address(output[output_count].value))
                    )
                    output_count += 1
                for state in range(STATE_COUNT):
                    total = neighbor[TOTAL + state]
                    ratio = neighbor[BACKOFF_MASS + state] / total if total else 1
                    scores[state] = self.combine_scores(ratio, feature[state << 1])
                output[output_count].key = make_ngram_key(NO_SYMBOL, symbol, middle)
                quantize_costs(scores, STATE_COUNT, cast(u8p, address(output[output_count].value)))
                output_count += output[output_count].value != 0
        return copy_bytes(output, output_count * cython.sizeof(KeyValueRecord))

    @cfunc
    @inline
    @exceptval(check=False)
    def combine_scores(self, probability: float, classifier_score: float) -> float:
        """Return log(probability) plus the weighted score of the classifier."""
        return (
            log(probability) if probability != 1 else 0
        ) + self.classifier_weight * classifier_score

    def build_character_costs(self, weights: memoryview) -> bytearray:
        costs = bytearray(POSITION_COUNT * TRANSITION_COUNT * len(self.character_types))
        scores = declare(doubles[16])
        for index in range(POSITION_COUNT * len(self.character_types)):
            symbol, position = index // POSITION_COUNT, index % POSITION_COUNT
            feature = cast(f32p, get_buffer_pointer(weights)) + FEATURE_SIZE * index
            # A character is scored in the middle position, a sentence boundary in the right one.
            is_scored: bint = position == (2 if symbol == SENTENCE_BOUNDARY else 1)
            for transition in range(TRANSITION_COUNT):
                state = transition & 7 if symbol == SENTENCE_BOUNDARY else transition >> 1
                probability = self.compute_unigram_probability(symbol, state)
                probability *= self.backoff[4 * symbol + (state & 3)]
                scores[transition] = self.combine_scores(
                    probability if is_scored else 1, feature[transition]
                )
            output = get_buffer_pointer(costs) + TRANSITION_COUNT * index
            quantize_costs(scores, TRANSITION_COUNT, output)
        return costs

    def build_type_pattern_costs(self, weights: memoryview) -> bytearray:
        costs = bytearray(TRANSITION_COUNT * TYPE_PATTERN_COUNT)
        scores = declare(doubles[16])
        for pattern in range(TYPE_PATTERN_COUNT):
            feature = cast(f32p, get_buffer_pointer(weights)) + FEATURE_SIZE * pattern
            for transition in range(TRANSITION_COUNT):
                scores[transition] = self.combine_scores(1, feature[transition])
            output = get_buffer_pointer(costs) + TRANSITION_COUNT * pattern
            quantize_costs(scores, TRANSITION_COUNT, output)
        return costs


@cfunc
@inline
@nogil
@exceptval(check=False)
def sum_labels(values: f64p) -> float:
    return values[0] + values[1] + values[2] + values[3]
