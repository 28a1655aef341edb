# build: avx2
"""Forward-backward over the transition costs that _transition_costs.py defines.

A segmentation has the weight exp(-cost / (COST_SCALE * temperature)), or 0 if it violates a
constraint. The backward pass sums the weights of all continuations of each state, and stores only a
ratio of those sums: the probability that the next boundary bit is 1. The forward pass propagates
these conditional probabilities to the marginal of each state. The probability of any word is then a
short product.
"""

import cython
from cython import cast, cfunc, declare, exceptval, inline, nogil, pointer, void
from cython.cimports.hmmtools.decoder.float_vectors import (
    divide_pairs, double_pair, double_pairs, float_quad, get_first, get_second, interleave_high,
    interleave_low, load_quad, make_pair, store_as_floats, store_quad,
)  # fmt: skip
from cython.cimports.hmmtools.decoder.types import (
    FORCED_BOUNDARY, STARTS_ENTRY, UNCONSTRAINED, Lattice, Scorer, Text, Token,
)  # fmt: skip
from cython.cimports.hmmtools.model.table_layout import (
    COST_SCALE, MAX_TRANSITION_COST, MIN_TRANSITION_COST, STATE_COUNT, TRANSITION_COUNT,
)  # fmt: skip
from cython.cimports.hmmtools.native.types import (
    f32p, f64p, find_code_point, floats, get_buffer_pointer, isize, likely, u32, u8p,
)  # fmt: skip
from cython.cimports.hmmtools.native.unicode import LF, SENTENCE_BOUNDARY
from cython.cimports.libc.math import exp

# The backward sums are rescaled by a power of two, which leaves their ratios exact.
RESCALE_FACTOR = declare(cython.double, 2.0**128)
# Added to marginals to avoid slow denormal numbers.
MIN_MARGINAL = declare(cython.float, 1e-15)


@cfunc
def compute_cost_weights(temperature: float) -> bytearray:
    """Return the weight (a double) of each transition cost, starting at MIN_TRANSITION_COST."""
    buffer = bytearray(8 * (MAX_TRANSITION_COST - MIN_TRANSITION_COST + 1))
    weights = cast(f64p, get_buffer_pointer(buffer))
    for i in range(MAX_TRANSITION_COST - MIN_TRANSITION_COST + 1):
        weights[i] = exp(-(i + MIN_TRANSITION_COST) / (COST_SCALE * temperature))
    return buffer


@cfunc
@inline
@nogil
@exceptval(check=False)
def run_backward_pass(
    weights: f64p, text: Text, start: isize, end: isize, conditionals: f32p
) -> void:
    """Write P(next boundary bit is 1 | state) to `conditionals` for characters `start` to `end`.

    State s with the next bit b takes transition 2 * s + b, whose low three bits are the next state.
    `weights` is indexed by cost.
    """
    # The sums of the states 0 2 and 4 6, whose newest bit is 0, and of the states 1 3 and 5 7.
    even_beta, odd_beta = declare(double_pairs[2]), declare(double_pairs[2])
    beta = declare(double_pairs[4])  # of the states 0 1, 2 3, 4 5 and 6 7
    min_beta, max_beta = 1 / RESCALE_FACTOR, RESCALE_FACTOR
    for pair in range(4):
        beta[pair] = make_pair(1, 1)
    for i in range(end - 1, start - 1, -1):
        for half in range(2):
            even_beta[half] = make_pair(get_first(beta[2 * half]), get_first(beta[2 * half + 1]))
            odd_beta[half] = make_pair(get_second(beta[2 * half]), get_second(beta[2 * half + 1]))
        if not likely(text.constraints[i + 1] == UNCONSTRAINED):
            if text.constraints[i + 1] == FORCED_BOUNDARY:
                even_beta[0] = even_beta[1] = make_pair(0, 0)
            else:
                odd_beta[0] = odd_beta[1] = make_pair(0, 0)
        for pair in range(4):
            costs = text.transition_costs + TRANSITION_COUNT * i + 4 * pair
            split: double_pair = (
                make_pair(weights[costs[1]], weights[costs[3]]) * odd_beta[pair & 1]
            )
            joined: double_pair = make_pair(weights[costs[0]], weights[costs[2]])
            beta[pair] = joined * even_beta[pair & 1] + split
            ratio: double_pair = divide_pairs(split, beta[pair])
            store_as_floats(conditionals + STATE_COUNT * i + 2 * pair, ratio)
        if not likely(min_beta < get_first(beta[0]) < max_beta):
            factor: float = max_beta if get_first(beta[0]) < 1 else min_beta
            for pair in range(4):
                beta[pair] *= make_pair(factor, factor)


@cfunc
@inline
@nogil
@exceptval(check=False)
def run_forward_pass(lattice: Lattice, start: isize, end: isize) -> void:
    """Compute the state marginals up to boundary `end` from those at `start`.

    States s and 4 + s differ only in the bit that is dropped, so they have the same two successors.
    """
    marginals, min_marginal = lattice.state_marginals, MIN_MARGINAL
    low: float_quad = load_quad(marginals + STATE_COUNT * start)
    high: float_quad = load_quad(marginals + STATE_COUNT * start + 4)
    for i in range(start, end):
        conditionals = lattice.next_boundary_probabilities + STATE_COUNT * i
        split: float_quad = low * load_quad(conditionals) + high * load_quad(conditionals + 4)
        joined: float_quad = low + high - split + min_marginal
        split += min_marginal
        low, high = interleave_low(joined, split), interleave_high(joined, split)
        store_quad(marginals + STATE_COUNT * (i + 1), low)
        store_quad(marginals + STATE_COUNT * (i + 1) + 4, high)


@cfunc
@nogil
@exceptval(check=False)
def run_forward_backward(
    weights: f64p, text: pointer[Text], start: isize, end: isize, lattice: Lattice
) -> void:
    """Fill `lattice` up to boundary `end`, given the three boundary bits that end at `start`."""
    boundaries = text[0].boundaries + start
    initial_state = boundaries[-2] << 2 | boundaries[-1] << 1 | boundaries[0]
    # The state after whitespace does not depend on the preceding text.
    if text[0].symbols[start - 1] == SENTENCE_BOUNDARY and boundaries[0]:
        initial_state = STATE_COUNT - 1
    for state in range(STATE_COUNT):
        lattice.state_marginals[STATE_COUNT * start + state] = state == initial_state
    run_backward_pass(
        weights - MIN_TRANSITION_COST, text[0], start, end, lattice.next_boundary_probabilities
    )
    run_forward_pass(lattice, start, end)


@cfunc
@nogil
@exceptval(check=False)
def compute_line_marginals(
    scorer: pointer[Scorer], text: pointer[Text], start: isize, end: isize, lattice: Lattice
) -> void:
    """Fill `lattice` line by line, so that even rounding does not depend on adjacent lines."""
    code_points = text[0].code_points
    while start < end:
        line_feed = find_code_point(code_points + start, LF, end - start)
        stop: isize = line_feed + 1 - code_points if line_feed else end
        run_forward_backward(scorer[0].cost_weights, text, start, stop, lattice)
        start = stop


@cfunc
@inline
@nogil
@exceptval(check=False)
def start_word(lattice: Lattice, start: isize, masses: f32p) -> void:
    """Set `masses` to the marginals of the four states with a word boundary at `start`."""
    for k in range(4):
        masses[k] = lattice.state_marginals[STATE_COUNT * start + 2 * k + 1]


@cfunc
@inline
@nogil
@exceptval(check=False)
def extend_word(lattice: Lattice, start: isize, length: isize, masses: f32p) -> cython.float:
    """Return the probability that the word ends at `length`, and subtract it from `masses`.

    Call this with `length` 1, 2, ... after `start_word`.
    """
    conditionals = lattice.next_boundary_probabilities + STATE_COUNT * (start + length - 1)
    total: cython.float = 0
    for k in range(4):
        ending_mass: cython.float = masses[k] * conditionals[(2 * k + 1) << min(length - 1, 3) & 7]
        masses[k] -= ending_mass
        total += ending_mass
    return total


@cfunc
@inline
@nogil
@exceptval(check=False)
def compute_span_probability(lattice: Lattice, start: isize, stop: isize) -> cython.float:
    """Return the probability that characters `start` to `stop` (exclusive) are one word."""
    masses = declare(floats[4])
    start_word(lattice, start, masses)
    # Most words have one or two characters; computing both cases avoids a branch.
    short_probabilities = declare(floats[2])
    short_probabilities[0] = extend_word(lattice, start, 1, masses)
    short_probabilities[1] = extend_word(lattice, start, 2, masses)
    probability: cython.float = short_probabilities[stop - start > 1]
    for length in range(3, stop - start + 1):
        probability = extend_word(lattice, start, length, masses)
    return min(max(probability, 0), 1)


@cfunc
@nogil
@exceptval(check=False)
def find_likely_lengths(
    lattice: Lattice, start: isize, max_length: isize, threshold: cython.float
) -> u32:
    """Return a bit mask of the likely lengths, up to `max_length`, of a word at `start`.

    Bit n is set if the word of n characters has a probability above `threshold`.
    """
    masses = declare(floats[4])
    start_word(lattice, start, masses)
    length_mask: u32 = 0
    length: isize = 0
    while length < max_length and masses[0] + masses[1] + masses[2] + masses[3] > threshold:
        length += 1
        length_mask |= cast(u32, extend_word(lattice, start, length, masses) > threshold) << length
    return length_mask


@cfunc
@inline
@nogil
@exceptval(check=False)
def get_boundary_probability(lattice: Lattice, index: isize) -> cython.float:
    marginals = lattice.state_marginals + STATE_COUNT * index
    return min(marginals[1] + marginals[3] + marginals[5] + marginals[7], 1)


@cfunc
@nogil
@exceptval(check=False)
def compute_token_probabilities(
    lattice: Lattice, reserved: u8p, tokens: pointer[Token], count: isize
) -> void:
    """Set the probability of each token.

    The inside of a dictionary match counts as certain, so only its two boundaries contribute.
    """
    for k in range(count):
        start, stop = tokens[k].start, tokens[k].stop
        if reserved[start] == STARTS_ENTRY:
            start_probability = get_boundary_probability(lattice, start)
            tokens[k].probability = start_probability * get_boundary_probability(lattice, stop)
        else:
            tokens[k].probability = compute_span_probability(lattice, start, stop)
