# build: avx2
"""A log-linear classifier of a trigram's two inner boundaries, given its two outer ones.

Six features are active for a labeled trigram: its three characters, its two bigrams and its type
pattern; see model/features.pxd. Trigrams arrive grouped by middle character, so each bigram's
weights are indexed by the other character alone and are reset after the group. Memory therefore
depends on the size of the alphabet, not of the corpus.
"""

import cython
from cython import bint, cast, cclass, cfunc, declare, exceptval, inline, nogil, pointer, void
from cython.cimports.hmmtools.model.features import (
    FEATURE_COUNT, FEATURE_SIZE, LEFT, MIDDLE, RIGHT, TYPE_PATTERN, SharedWeights, apply_adagrad,
    find_shared_weights,
)  # fmt: skip
from cython.cimports.hmmtools.model.table_layout import TYPE_PATTERN_COUNT
from cython.cimports.hmmtools.native.types import f32p, f32ps, floats, get_buffer_pointer, isize
from cython.cimports.hmmtools.native.unicode import SENTENCE_BOUNDARY
from cython.cimports.hmmtools.training.types import LabeledTrigram
from cython.cimports.libc.math import expf, sqrtf
from cython.cimports.libc.string import memset

from hmmtools.native.memory import allocate_zeros

# Learning rates. They and the coefficients in `compute_gradient_share` were tuned on a held-out
# part of People's Daily and on GSDSimp's development set.
CHARACTER_LEARNING_RATE = declare(cython.float, 0.25)
BIGRAM_LEARNING_RATE = declare(cython.float, 1.0)
TYPE_PATTERN_LEARNING_RATE = declare(cython.float, 0.5)


def compute_gradient_share(visible_bits: int, transition: int, other: int) -> float:
    """Return the coefficient with which the gradient of `transition` updates `other`.

    `visible_bits` masks the boundary bits that the feature depends on. Two transitions share one
    weight if they agree in all visible bits, one for each BMES label in which they agree, and one
    for each inner boundary in which they agree.
    """
    shared_weights = [(visible_bits, 1.5), (12, 2), (6, 1.7), (3, 2), (4, 0.7), (2, 0.7)]
    excluded_bits = ~visible_bits | (transition ^ other)
    return sum([coefficient for mask, coefficient in shared_weights if not mask & excluded_bits])


# Indexed by [view][transition][other transition]. View 0 sees all four boundary bits. The left
# bigram (view 1) does not see the last, nor the right bigram (view 2) the first, so that both fit
# the eight costs of a bigram's record.
GRADIENT_SHARES = declare(
    floats[768],
    [
        compute_gradient_share(visible_bits, a, b)
        for visible_bits in (15, 14, 7)
        for a in range(16)
        for b in range(16)
    ],
)


@cfunc
@inline
@nogil
@exceptval(check=False)
def update_feature(
    feature: f32p, gradient: f32p, outer_bits: isize, view: isize, learning_rate: cython.float
) -> void:
    """Spread `gradient` over the 16 transitions of `feature`, and apply one AdaGrad update."""
    update = declare(floats[16])
    for transition in range(16):
        update[transition] = 0
    for inner_bits in range(4):
        coefficients = GRADIENT_SHARES + 256 * view + 16 * (outer_bits | inner_bits << 1)
        for transition in range(16):
            update[transition] += gradient[inner_bits] * coefficients[transition]
    apply_adagrad(feature, update, gradient[4], learning_rate)


@cclass
class Classifier:
    characters = declare(memoryview, visibility="readonly")
    """Weights, indexed by [symbol][left, middle or right position]."""
    bigrams = declare(memoryview, visibility="readonly")
    """Weights, indexed by [symbol][left or right of the middle character]."""
    type_patterns = declare(memoryview, visibility="readonly")
    character_types: bytes

    def __init__(self, character_types: bytes) -> None:
        self.character_types = character_types
        self.characters = allocate_zeros(4 * FEATURE_SIZE * 3 * len(character_types))
        self.bigrams = allocate_zeros(4 * FEATURE_SIZE * 2 * len(character_types))
        self.type_patterns = allocate_zeros(4 * FEATURE_SIZE * TYPE_PATTERN_COUNT)

    def train_group(self, middle: isize, trigrams: bytearray, update_shared: bint) -> None:
        """Run one epoch over `trigrams`, and store each one's `prediction_error`.

        The features that groups share (neighbor characters and type patterns) are updated only if
        `update_shared` is true.
        """
        bigram_weights = cast(f32p, get_buffer_pointer(self.bigrams))
        shared = declare(SharedWeights)
        shared.characters = cast(f32p, get_buffer_pointer(self.characters))
        shared.type_patterns = cast(f32p, get_buffer_pointer(self.type_patterns))
        shared.character_types = get_buffer_pointer(self.character_types)
        trigram_array = cast(pointer[LabeledTrigram], get_buffer_pointer(trigrams))
        features = declare(f32ps[6])
        gradient = declare(floats[5])
        trigram_count: isize = len(trigrams) // cython.sizeof(LabeledTrigram)
        if middle == SENTENCE_BOUNDARY:
            return
        for i in range(trigram_count):
            trigram = trigram_array + i
            # A word list has no boundaries between words, and would bias the classifier to none.
            if trigram[0].is_dictionary_entry:
                continue
            left, right = trigram[0].left, trigram[0].right
            features[0] = bigram_weights + FEATURE_SIZE * 2 * left
            features[1] = bigram_weights + FEATURE_SIZE * (2 * right + 1)
            find_shared_weights(shared, left, middle, right, features)
            compute_gradient(features, trigram, gradient)
            outer_bits: isize = trigram[0].transition_index & 9
            update_feature(features[0], gradient, outer_bits, 1, BIGRAM_LEARNING_RATE)
            update_feature(features[1], gradient, outer_bits, 2, BIGRAM_LEARNING_RATE)
            update_feature(features[MIDDLE], gradient, outer_bits, 0, CHARACTER_LEARNING_RATE)
            if update_shared:
                update_feature(features[LEFT], gradient, outer_bits, 0, CHARACTER_LEARNING_RATE)
                update_feature(features[RIGHT], gradient, outer_bits, 0, CHARACTER_LEARNING_RATE)
                update_feature(
                    features[TYPE_PATTERN], gradient, outer_bits, 0, TYPE_PATTERN_LEARNING_RATE
                )

    def reset_bigram_weights(self, trigrams: bytearray) -> None:
        """Zero the weights of the bigrams in `trigrams`, for the next group."""
        bigram_weights = cast(f32p, get_buffer_pointer(self.bigrams))
        trigram_array = cast(pointer[LabeledTrigram], get_buffer_pointer(trigrams))
        for i in range(len(trigrams) // cython.sizeof(LabeledTrigram)):
            memset(bigram_weights + FEATURE_SIZE * 2 * trigram_array[i].left, 0, 4 * FEATURE_SIZE)
            memset(
                bigram_weights + FEATURE_SIZE * (2 * trigram_array[i].right + 1),
                0,
                4 * FEATURE_SIZE,
            )


@cfunc
@inline
@nogil
@exceptval(check=False)
def compute_gradient(
    features: pointer[f32p], trigram: pointer[LabeledTrigram], gradient: f32p
) -> void:
    """Write the gradient for each value of the two inner bits, then their sum of squares."""
    expected_bits: isize = trigram[0].transition_index >> 1 & 3
    scores = declare(floats[4])
    for inner_bits in range(4):
        scores[inner_bits] = 0
        for f in range(FEATURE_COUNT):
            scores[inner_bits] += features[f][trigram[0].transition_index & 9 | inner_bits << 1]
    max_score = max(scores[0], scores[1], scores[2], scores[3])
    total: cython.float = 0
    for inner_bits in range(4):
        scores[inner_bits] = expf(max(scores[inner_bits] - max_score, -40))
        total += scores[inner_bits]
    trigram[0].prediction_error = 1 - scores[expected_bits] / total
    weight: cython.float = sqrtf(trigram[0].count)
    gradient[4] = 0
    for inner_bits in range(4):
        gradient[inner_bits] = weight * ((inner_bits == expected_bits) - scores[inner_bits] / total)
        gradient[4] += gradient[inner_bits] * gradient[inner_bits]
