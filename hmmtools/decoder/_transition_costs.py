"""Computes the 16 transition costs of each character, which are the input of every decoder.

The transition with index 8 * g + s leads from state 4 * g + (s >> 1) to state s, where g is the
boundary bit that is dropped (see __init__.py). For the last three symbols a b c, its cost is the
sum of:

- byte 2 * s + g of four cost vectors: those of a as the left symbol, b as the middle one, c as the
  right one, and their type pattern. Each vector has 16 bytes below 128;
- byte s of the 8 costs of the bigram b c, which do not depend on g;
- minus REDUCTION_STEP times a 4-bit cost reduction of the trigram a b c. It is in byte s of 8: the
  low half for g = 0, and the high half for g = 1.

An n-gram that the model lacks contributes 0. For any table contents, a cost is therefore between
MIN_TRANSITION_COST and MAX_TRANSITION_COST. The log probabilities of a first-order model are
quantized to the same form.
"""

import cython
from cython import address, cast, cfunc, declare, exceptval, nogil, pointer, void
from cython.cimports.hmmtools.decoder._viterbi_simd import write_chunk_costs
from cython.cimports.hmmtools.decoder.types import CHUNK_LENGTH, Scorer
from cython.cimports.hmmtools.hmm.types import HmmParameters
from cython.cimports.hmmtools.model.table_layout import (
    COST_SCALE, IMPORTANCE_OF_ONE, IMPORTANCE_PER_DOUBLING, MAX_TRANSITION_COST, STATE_COUNT,
    TRANSITION_COUNT, get_bucket,
)  # fmt: skip
from cython.cimports.hmmtools.native.types import doubles, i16, i16p, isize, isizes, u16p
from cython.cimports.hmmtools.native.unicode import SENTENCE_BOUNDARY
from cython.cimports.libc.math import INFINITY, exp2

# Maps the two boundary bits around a character (M, E, B, S) to its HMM state (B, M, E, S).
BMES_STATES = declare(isizes[4], [1, 2, 0, 3])


@cfunc
@nogil
@exceptval(check=False)
def write_first_order_costs(
    model: HmmParameters, symbols: u16p, length: isize, costs: i16p
) -> void:
    """Quantize the log probabilities of a first-order model to transition costs."""
    scores = declare(doubles[8])
    for i in range(length):
        best: float = -INFINITY
        for state in range(STATE_COUNT):
            previous_label, label = BMES_STATES[state >> 1], BMES_STATES[state & 3]
            transition_score = model.transitions[4 * label + previous_label]
            if symbols[i - 1] == SENTENCE_BOUNDARY and state & 2:
                transition_score = model.start[label]
            scores[state] = transition_score + model.emissions[4 * symbols[i] + label]
            best = max(best, scores[state])
        for transition in range(TRANSITION_COUNT):
            scaled = (best - scores[transition & 7]) * COST_SCALE + 0.5
            cost = scaled if symbols[i] != SENTENCE_BOUNDARY else 0
            costs[TRANSITION_COUNT * i + transition] = (
                cast(i16, cost) if cost < MAX_TRANSITION_COST else MAX_TRANSITION_COST
            )


@cfunc
@nogil
@exceptval(check=False)
def compute_transition_costs(
    scorer: pointer[Scorer], symbols: u16p, length: isize, costs: i16p
) -> void:
    """Write the transition costs of `length` characters to `costs`.

    This reads 2 symbols before `symbols` and up to 16 after the last character.
    """
    if scorer[0].hmm.state_count:
        write_first_order_costs(scorer[0].hmm, symbols, length, costs)
        return
    model = address(scorer[0].trigram_model)
    while length > 0:
        write_chunk_costs(model, symbols, min(CHUNK_LENGTH, length), costs)
        symbols = symbols + CHUNK_LENGTH
        costs = costs + TRANSITION_COUNT * CHUNK_LENGTH
        length = length - CHUNK_LENGTH


@cfunc
@nogil
@exceptval(check=False)
def estimate_bigram_frequency(scorer: pointer[Scorer], symbols: u16p) -> float:
    """Return the importance per training character of the bigram that ends at `symbols`.

    The result is about a fifth of the bigram's relative frequency, or 0 if the model lacks the
    bigram.
    """
    model = address(scorer[0].trigram_model)
    bucket = get_bucket(model[0].symbol_rows[symbols[0]].bucket_range, symbols[-1])
    displacement = model[0].displacements[bucket]
    bigram = model[0].bigrams + displacement + symbols[-1]
    if bigram[0].symbol != symbols[-1] or not bigram[0].importance:
        return 0
    per_doubling = cast(cython.double, IMPORTANCE_PER_DOUBLING)
    log_importance: float = (bigram[0].importance - IMPORTANCE_OF_ONE) / per_doubling
    return exp2(log_importance - scorer[0].log_training_size)
