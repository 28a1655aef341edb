"""Converts between scores, in nats, and the quantized costs of a model; see hmm-model(5)."""

import cython
from cython import cast, cfunc, declare, exceptval, nogil, void
from cython.cimports.hmmtools.io.key_value_record import KeyValueRecord, is_bigram
from cython.cimports.hmmtools.model.table_layout import (
    COST_SCALE, IMPORTANCE_OF_ONE, IMPORTANCE_PER_DOUBLING, MAX_BIGRAM_COST, MAX_CHARACTER_COST,
    MAX_REDUCTION, REDUCTION_STEP, STATE_COUNT, get_cost_offset,
)  # fmt: skip
from cython.cimports.hmmtools.native.types import f64p, isize, u64, u8, u8p
from cython.cimports.libc.math import log2

IMPORTANCE_EPSILON = declare(cython.double, 1e-3)


@cfunc
@nogil
@exceptval(check=False)
def quantize_importance(importance: float) -> u64:
    """Return `importance` on a logarithmic scale from 1 to 65535."""
    scaled = IMPORTANCE_OF_ONE + IMPORTANCE_PER_DOUBLING * log2(importance + IMPORTANCE_EPSILON)
    return cast(u64, max(1.0, min(65535.0, scaled)))


@cfunc
@nogil
@exceptval(check=False)
def quantize_costs(scores: f64p, count: isize, output: u8p) -> void:
    """Write `scores` as costs relative to the best: 8 for a bigram, or 16 for a cost vector."""
    best = scores[0]
    max_cost: float = MAX_BIGRAM_COST if count == STATE_COUNT else MAX_CHARACTER_COST
    for i in range(count):
        best = max(best, scores[i])
    for i in range(count):
        offset = i if count == STATE_COUNT else get_cost_offset(i)
        output[offset] = cast(u8, min(max_cost, (best - scores[i]) * COST_SCALE + 0.5))


@cfunc
@nogil
@exceptval(check=False)
def quantize_cost_reduction(score: float, transition: isize) -> u64:
    """Return a trigram's cost reductions with the non-negative `score` at `transition` only."""
    reduction = cast(
        u64, min(cast(cython.double, MAX_REDUCTION), score * COST_SCALE / REDUCTION_STEP + 0.5)
    )
    return reduction << 8 * (transition & 7) + 4 * (transition >> 3)


@cfunc
@nogil
@exceptval(check=False)
def dequantize_score(record: KeyValueRecord, transition: isize) -> float:
    """Return the score, in nats, that a bigram or trigram record gives to `transition`."""
    cost: float = record.value >> 8 * (transition & 7) & 0xFF
    reduction: float = record.value >> 8 * (transition & 7) + 4 * (transition >> 3) & MAX_REDUCTION
    return (-cost if is_bigram(record) else reduction * REDUCTION_STEP) / COST_SCALE
