# build: avx2
"""Finds the segmentation of minimum cost by Viterbi over the 8 states (see __init__.py).

This module selects the spans that have unconstrained boundaries, divides them into chunks for
_viterbi_simd.py, and follows the backpointers.
"""

import cython
from cython import address, cfunc, declare, exceptval, inline, nogil, pointer, void
from cython.cimports.hmmtools.decoder._first_order import decode_first_order
from cython.cimports.hmmtools.decoder._transition_costs import compute_transition_costs
from cython.cimports.hmmtools.decoder._viterbi_simd import decode_chunk_costs, decode_chunk_symbols
from cython.cimports.hmmtools.decoder.viterbi_types import (
    FORBIDDEN_COST, MAX_BATCHED_SPAN, SpanBatch, Trellis,
)  # fmt: skip
from cython.cimports.hmmtools.decoder.types import (
    CHUNK_LENGTH, FORBIDDEN_BOUNDARY, FORCED_BOUNDARY, TEXT_START, Scorer, Text,
)  # fmt: skip
from cython.cimports.hmmtools.model.table_layout import STATE_COUNT, TRANSITION_COUNT
from cython.cimports.hmmtools.native.types import (
    LOW_BITS, count_leading_zeros, count_trailing_zeros, i16s, isize, load64, u64, u64s, u8p, u8s,
)  # fmt: skip
from cython.cimports.libc.string import memcpy, memset


@cfunc
@nogil
@exceptval(check=False)
def decode_span(scorer: pointer[Scorer], text: pointer[Text], start: isize, end: isize) -> isize:
    """Set boundaries `start + 1` to `end`, given the three that end at `start`; return the cost.

    With a `scorer`, the transition costs are computed, and stored in `text.transition_costs` unless
    that is null. With a null `scorer`, they are read from there.
    """
    boundaries, backpointers = text[0].boundaries, text[0].backpointers
    costs, trellis = declare(i16s[8]), declare(Trellis)
    for state in range(STATE_COUNT):
        costs[state] = FORBIDDEN_COST
    costs[boundaries[start - 2] << 2 | boundaries[start - 1] << 1 | boundaries[start]] = 0
    total_cost: isize = 0
    for chunk_index in range((end - start + CHUNK_LENGTH - 1) // CHUNK_LENGTH):
        chunk_start = start + CHUNK_LENGTH * chunk_index
        length = min(CHUNK_LENGTH, end - chunk_start)
        trellis.costs = costs
        trellis.constraints = text[0].constraints + chunk_start + 1
        trellis.backpointers = backpointers + chunk_start
        transition_costs = text[0].transition_costs
        if transition_costs:
            transition_costs += TRANSITION_COUNT * chunk_start
        if scorer:
            model = address(scorer[0].trigram_model)
            total_cost += decode_chunk_symbols(
                model, text[0].symbols + chunk_start, length, transition_costs, trellis
            )
        else:
            total_cost += decode_chunk_costs(transition_costs, length, trellis)
    best_state: u64 = 0
    for state in range(STATE_COUNT):
        if costs[state] < costs[best_state]:
            best_state = state
    # A backpointer is 8 times a state, which is also the bit offset of that state's backpointer.
    shift = 8 * best_state
    for i in range(end - 1, start - 1, -1):
        boundaries[i + 1] = shift & 255
        shift = backpointers[i] >> (shift & 63)
    for i in range(start + 1, end + 1):
        boundaries[i] = boundaries[i] >> 3 & 1
    return total_cost + costs[best_state]


@cfunc
@inline
@nogil
@exceptval(check=False)
def get_unconstrained_mask(constraints: u8p) -> u64:
    """Return a mask in which the low bit of byte i is set if `constraints[i]` is UNCONSTRAINED."""
    return ~(load64(constraints) | load64(constraints) >> 1) & LOW_BITS


@cfunc
@inline
@nogil
@exceptval(check=False)
def find_span_end(constraints: u8p, index: isize, end: isize) -> isize:
    """Return the end of the span that starts at the unconstrained boundary `index`.

    The scan stops at a block of eight constrained boundaries. The span includes the three after its
    last unconstrained boundary, which determine its final state.
    """
    last_unconstrained = index
    while index < end and (unconstrained := get_unconstrained_mask(constraints + index)):
        last_unconstrained = index + 7 - (count_leading_zeros(unconstrained) >> 3)
        index += 8
    return min(last_unconstrained + 4, end)


@cfunc
@inline
@nogil
@exceptval(check=False)
def add_to_batch(batch: pointer[SpanBatch], text: pointer[Text], start: isize, end: isize) -> void:
    """Append a span to `batch`, preceded by its context of three boundaries and two symbols."""
    k, offset = batch[0].count, batch[0].end + 3
    memcpy(batch[0].symbols + offset - 2, text[0].symbols + start - 2, 2 * (MAX_BATCHED_SPAN + 20))
    memcpy(batch[0].constraints + offset + 1, text[0].constraints + start + 1, MAX_BATCHED_SPAN)
    for i in range(3):
        batch[0].constraints[offset - i] = (
            FORCED_BOUNDARY if text[0].boundaries[start - i] else FORBIDDEN_BOUNDARY
        )
    batch[0].starts[k], batch[0].sizes[k] = start, end - start
    batch[0].count, batch[0].end = k + 1, offset + end - start


@cfunc
@nogil
@exceptval(check=False)
def decode_batch(scorer: pointer[Scorer], batch: pointer[SpanBatch], boundaries: u8p) -> void:
    """Decode `batch` as one text, copy the results to `boundaries`, and empty the batch."""
    text, batch_boundaries, backpointers = declare(Text), declare(u8s[640]), declare(u64s[640])
    text.symbols = batch[0].symbols
    text.constraints = batch[0].constraints
    text.transition_costs = cython.NULL
    text.boundaries, text.backpointers = batch_boundaries, backpointers
    memset(text.symbols, 0, 2 * 3)
    memset(text.boundaries, 0, 3)
    decode_span(scorer, address(text), TEXT_START, batch[0].end)
    offset: isize = TEXT_START + 3
    for k in range(batch[0].count):
        memcpy(boundaries + batch[0].starts[k] + 1, text.boundaries + offset + 1, batch[0].sizes[k])
        offset += batch[0].sizes[k] + 3
    batch[0].count, batch[0].end = 0, TEXT_START


@cfunc
@inline
@nogil
@exceptval(check=False)
def decode_unconstrained_spans(
    scorer: pointer[Scorer], text: pointer[Text], start: isize, end: isize
) -> void:
    """Decode only the spans that contain unconstrained boundaries.

    Three constrained boundaries determine the state, so a long run of them needs no decoding. A
    chunk has a fixed cost, so short spans are batched and decoded together.
    """
    constraints = text[0].constraints + 1
    boundaries = text[0].boundaries + 1
    batch = declare(SpanBatch)
    batch.count, batch.end = 0, TEXT_START
    for i in range(start, end):
        boundaries[i] = constraints[i] == FORCED_BOUNDARY
    while start < end:
        unconstrained = get_unconstrained_mask(constraints + start)
        if not unconstrained:
            start += 8
            continue
        span_start: isize = min(start + (count_trailing_zeros(unconstrained) >> 3), end)
        start = find_span_end(constraints, span_start, end)
        if start - span_start <= MAX_BATCHED_SPAN and start < end:
            add_to_batch(address(batch), text, span_start, start)
            if batch.end > CHUNK_LENGTH - MAX_BATCHED_SPAN - 3:
                decode_batch(scorer, address(batch), text[0].boundaries)
        elif span_start < end:
            decode_span(scorer, text, span_start, start)
    if batch.count:
        decode_batch(scorer, address(batch), text[0].boundaries)


@cfunc
@nogil
@exceptval(check=False)
def decode_boundaries(
    scorer: pointer[Scorer], text: pointer[Text], start: isize, end: isize
) -> void:
    """Set boundaries `start + 1` to `end`, and fill `text.transition_costs` unless it is null."""
    if scorer[0].hmm.state_count:  # not quantized, to agree with hmm-decode
        decode_first_order(address(scorer[0].hmm), text, start, end)
        if text[0].transition_costs:
            compute_transition_costs(
                scorer,
                text[0].symbols + start,
                end - start,
                text[0].transition_costs + TRANSITION_COUNT * start,
            )
    elif text[0].transition_costs:
        decode_span(scorer, text, start, end)
    else:
        decode_unconstrained_spans(scorer, text, start, end)
