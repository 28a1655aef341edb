# build: avx2
"""The forward-backward algorithm of a first-order HMM: likelihood, marginals and expected counts.

    forward(t, s)  = P(symbols 1..t, state s at t)
    backward(t, s) = P(symbols after t | state s at t)

A column holds one of these values for each state, followed by a ColumnScale. Its entries are in
the linear domain, which is fast, unless some state is so much less likely than another that a
product could underflow. Then they are in the log domain.

Only every BLOCK_LENGTH-th backward column is stored, as a checkpoint. The columns in between are
recomputed when they are needed, so memory grows by only a few bytes per symbol.

In this module, `n` is the number of states, and `t` is an index into the sequence.
"""

from __future__ import annotations

import math
from array import array
from collections.abc import Iterator

import cython
from cython import address, bint, cast, cclass, cfunc, declare, exceptval, inline, nogil, void
from cython.cimports.hmmtools.hmm.types import (
    HmmParameters, bind_parameters, get_column_scale, get_emissions,
)  # fmt: skip
from cython.cimports.hmmtools.native.types import (
    f64p, get_buffer_pointer, isize, retain_buffer, u32p, u64p,
)  # fmt: skip
from cython.cimports.libc.math import INFINITY, exp, log
from cython.cimports.libc.string import memcpy, memset

from hmmtools.native.memory import allocate_zeros

UNITS_PER_OCCURRENCE = 10**9  # expected counts are fixed-point integers with this scale
COUNT_SCALE = declare(cython.double, UNITS_PER_OCCURRENCE)  # the same, as a C variable

# The smallest nonzero entry in the linear domain. A product of three does not underflow.
MIN_LINEAR_VALUE = declare(cython.double, 1e-100)
BLOCK_LENGTH = declare(isize, 1024)  # columns between checkpoints


@cfunc
@inline
@nogil
@exceptval(check=False)
def get_log_value(column: f64p, n: isize, state: isize) -> float:
    """Return the logarithm of the unscaled entry for `state`, whatever the column's domain."""
    scale = get_column_scale(column, n)[0]
    return scale.log_factor + (column[state] if scale.is_log_domain else log(column[state]))


@cfunc
@inline
@nogil
@exceptval(check=False)
def log_sum_exp(values: f64p, addends: f64p, stride: isize, n: isize) -> float:
    """Return the logarithm of the sum of exp(values[s] + addends[stride * s]) over the states."""
    maximum: float = -INFINITY
    for state in range(n):
        maximum = max(maximum, values[state] + addends[stride * state])
    total: float = 0
    if maximum > -INFINITY:
        for state in range(n):
            total += exp(values[state] + addends[stride * state] - maximum)
    return maximum + log(total)


@cython.final
@cclass
class ForwardBackward:
    """Runs the algorithm on sequences, which are nonempty arrays of 32-bit symbol ids."""

    owned_buffers: list[object]
    log_model: HmmParameters
    linear_model: HmmParameters  # the same parameters, as probabilities
    outgoing_transitions: f64p  # linear_model.transitions transposed: [from][to]
    is_linear_safe: bint  # whether each probability is 0, or at least MIN_LINEAR_VALUE
    n: isize
    column_length: isize  # in doubles, including the ColumnScale
    scratch: f64p  # one column
    columns: f64p  # two alternating forward columns, then a block of backward columns
    transition_sums: f64p  # the expected transition counts of one sequence, [from][to]
    # The expected counts of all sequences so far, multiplied by UNITS_PER_OCCURRENCE.
    start_counts: array[int]
    transition_counts: array[int]
    emission_counts: array[int]

    def __init__(self, state_count: isize, parameters: array[float]) -> None:
        n = self.n = state_count
        self.column_length = n + 2
        probabilities = array("d", map(math.exp, parameters))
        buffer = allocate_zeros(8 * (2 * n * n + self.column_length * (BLOCK_LENGTH + 4)), False)
        self.owned_buffers = [parameters, probabilities, buffer]
        self.log_model = bind_parameters(n, parameters)
        self.linear_model = bind_parameters(n, probabilities)
        self.outgoing_transitions = cast(f64p, get_buffer_pointer(buffer))
        self.transition_sums = self.outgoing_transitions + n * n
        self.scratch = self.outgoing_transitions + 2 * n * n
        self.columns = self.scratch + self.column_length
        for i in range(n * n):
            self.outgoing_transitions[i] = self.linear_model.transitions[i % n * n + i // n]
        self.is_linear_safe = True
        for i in range(len(parameters)):  # all four arrays, which are contiguous from `start`
            self.is_linear_safe &= (
                self.linear_model.start[i] >= MIN_LINEAR_VALUE
                or self.log_model.start[i] == -INFINITY
            )
        self.clear_counts()

    def get_counts(self) -> tuple[array[int], array[int], array[int]]:
        """Return the counts of starts [state], transitions [from][to] and emissions.

        The emissions are indexed [symbol][state].
        """
        return self.start_counts, self.transition_counts, self.emission_counts

    def clear_counts(self) -> None:
        self.start_counts = array("Q", [0]) * self.n
        self.transition_counts = array("Q", [0]) * (self.n * self.n)
        self.emission_counts = array("Q")

    @cfunc
    @nogil
    @exceptval(check=False)
    def rescale_column(self, column: f64p) -> void:
        """Scale the largest entry to 1, and choose the linear domain if it is safe."""
        n = self.n
        maximum: float = -INFINITY
        for state in range(n):
            self.scratch[state] = get_log_value(column, n, state)
            maximum = max(maximum, self.scratch[state])
        scale = get_column_scale(column, n)
        scale[0].log_factor = maximum if maximum > -INFINITY else 0
        scale[0].is_log_domain = not self.is_linear_safe
        for state in range(n):
            column[state] = self.scratch[state] - scale[0].log_factor
            if -INFINITY < column[state] < log(MIN_LINEAR_VALUE):
                scale[0].is_log_domain = True
        if not scale[0].is_log_domain:
            for state in range(n):
                column[state] = exp(column[state])

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def rescale_if_needed(self, column: f64p) -> void:
        """Rescale `column` if it is in the log domain, or has an entry outside the safe range."""
        is_needed: bint = get_column_scale(column, self.n)[0].is_log_domain
        for state in range(self.n):
            value: float = column[state]
            is_needed |= (value != 0) & ((value < MIN_LINEAR_VALUE) | (value > 1e10))
        if is_needed:
            self.rescale_column(column)

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def initialize_column(self, column: f64p, linear_values: f64p, log_values: f64p) -> void:
        memcpy(column, linear_values if self.is_linear_safe else log_values, 8 * self.n)
        scale = get_column_scale(column, self.n)
        scale[0].log_factor, scale[0].is_log_domain = 0, not self.is_linear_safe

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def apply_emissions(self, column: f64p, symbol: isize) -> void:
        """Multiply each state's entry by its probability of emitting `symbol`."""
        if get_column_scale(column, self.n)[0].is_log_domain:
            for state in range(self.n):
                column[state] += get_emissions(self.log_model, symbol)[state]
        else:
            emissions = get_emissions(self.linear_model, symbol)
            for state in range(self.n):
                column[state] *= emissions[state]

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def apply_transitions(self, source: f64p, target: f64p, is_forward: bint) -> void:
        """Sum `source` over the transitions into each state or, going backward, out of it."""
        n = self.n
        get_column_scale(target, n)[0] = get_column_scale(source, n)[0]
        if get_column_scale(source, n)[0].is_log_domain:
            for state in range(n):
                transitions = self.log_model.transitions + (n * state if is_forward else state)
                target[state] = log_sum_exp(source, transitions, 1 if is_forward else n, n)
            return
        transitions = self.outgoing_transitions if is_forward else self.linear_model.transitions
        for state in range(n):
            target[state] = source[0] * transitions[state]
        for source_state in range(1, n):
            value = source[source_state]
            for state in range(n):
                target[state] += value * transitions[n * source_state + state]

    @cfunc
    @nogil
    @exceptval(check=False)
    def advance_forward(self, symbols: u32p, t: isize) -> f64p:
        """Compute the forward column at `t` from the one at `t - 1`, and return it."""
        column = self.columns + self.column_length * (t & 1)
        if t:
            self.apply_transitions(self.columns + self.column_length * (~t & 1), column, True)
        else:
            self.initialize_column(column, self.linear_model.start, self.log_model.start)
        self.apply_emissions(column, symbols[t])
        self.rescale_if_needed(column)
        return column

    @cfunc
    @nogil
    @exceptval(check=False)
    def fill_backward_block(self, symbols: u32p, start: isize, last: isize, seed: f64p) -> void:
        """Compute the backward columns `start` to `last` inclusive; `seed` is the one at `last`."""
        block, column_size = self.columns + 2 * self.column_length, 8 * self.column_length
        memcpy(block + self.column_length * (last - start), seed, column_size)
        for t in range(last, start, -1):
            column = block + self.column_length * (t - start)
            memcpy(self.scratch, column, column_size)
            self.apply_emissions(self.scratch, symbols[t])
            self.apply_transitions(self.scratch, column - self.column_length, False)
            self.rescale_if_needed(column - self.column_length)

    @cfunc
    def compute_checkpoints(self, symbols: u32p, length: isize) -> bytearray:
        """Return, for each block, the backward column just past it, or the sequence's last one."""
        block_count: isize = (length + BLOCK_LENGTH - 1) // BLOCK_LENGTH
        stride: isize = self.column_length
        buffer = bytearray(8 * stride * block_count)
        checkpoints = cast(f64p, get_buffer_pointer(buffer))
        last_checkpoint: f64p = checkpoints + stride * (block_count - 1)
        self.initialize_column(last_checkpoint, self.linear_model.final, self.log_model.final)
        for k in range(block_count - 1, 0, -1):
            last: isize = min(BLOCK_LENGTH * (k + 1), length - 1)
            self.fill_backward_block(symbols, BLOCK_LENGTH * k, last, checkpoints + stride * k)
            memcpy(checkpoints + stride * (k - 1), self.columns + 2 * stride, 8 * stride)
        return buffer

    @cfunc
    def sum_final_column(self, column: f64p) -> float:
        """Return the sequence's log probability, given its last forward column."""
        for state in range(self.n):
            self.scratch[state] = get_log_value(column, self.n, state)
        return log_sum_exp(self.scratch, self.log_model.final, 1, self.n)

    def compute_log_likelihood(self, sequence: array[int]) -> float:
        symbols = cast(u32p, get_buffer_pointer(sequence))
        column = self.columns
        for t in range(len(sequence)):
            column = self.advance_forward(symbols, t)
        return self.sum_final_column(column)

    def find_first_unreachable_index(self, sequence: array[int]) -> int:
        """Return the first index that no path reaches, or the length if every index is reached."""
        symbols = cast(u32p, get_buffer_pointer(sequence))
        for t in range(len(sequence)):
            if max(self.get_log_values(self.advance_forward(symbols, t))) == -INFINITY:
                return t
        return len(sequence)

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def combine_columns(self, forward: f64p, backward: f64p, marginals: f64p) -> void:
        """Store each state's probability at one index; all are 0 if the sequence is impossible."""
        n = self.n
        total: float = 0
        if (
            get_column_scale(forward, n)[0].is_log_domain
            or get_column_scale(backward, n)[0].is_log_domain
        ):
            for i in range(n):
                marginals[i] = get_log_value(forward, n, i) + get_log_value(backward, n, i)
            log_total = log_sum_exp(marginals, address(total), 0, n)  # every addend is 0
            for i in range(n):
                marginals[i] = exp(marginals[i] - log_total) if log_total > -INFINITY else 0
            return
        for i in range(n):
            marginals[i] = forward[i] * backward[i]
            total += marginals[i]
        factor: float = 1 / total if total else 0
        for i in range(n):
            marginals[i] *= factor

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def add_expected_transitions(self, previous: f64p, marginals: f64p) -> void:
        """Distribute each state's marginal over its transitions from the `previous` column."""
        n, incoming = self.n, self.scratch
        self.apply_transitions(previous, incoming, True)
        if get_column_scale(previous, n)[0].is_log_domain:
            for i in range(n * n):
                if marginals[i % n]:
                    log_transition: float = self.log_model.transitions[i % n * n + i // n]
                    log_fraction: float = previous[i // n] + log_transition - incoming[i % n]
                    self.transition_sums[i] += marginals[i % n] * exp(log_fraction)
            return
        for state in range(n):
            incoming[state] = marginals[state] / (incoming[state] + 1e-300)  # never 0 / 0
        for source_state in range(n):
            value = previous[source_state]
            sums = self.transition_sums + n * source_state
            transitions = self.outgoing_transitions + n * source_state
            for state in range(n):
                sums[state] += value * transitions[state] * incoming[state]

    @cfunc
    @nogil
    @exceptval(check=False)
    def advance_marginals(
        self, symbols: u32p, t: isize, length: isize, checkpoints: f64p, marginals: f64p
    ) -> f64p:
        """Store the marginals at `t`, and return its backward column. Call with t = 0, 1, ..."""
        if t % BLOCK_LENGTH == 0:
            checkpoint: f64p = checkpoints + self.column_length * (t // BLOCK_LENGTH)
            self.fill_backward_block(symbols, t, min(t + BLOCK_LENGTH, length - 1), checkpoint)
        backward = self.columns + self.column_length * (2 + t % BLOCK_LENGTH)
        self.combine_columns(self.advance_forward(symbols, t), backward, marginals)
        return backward

    def compute_marginals(
        self, sequence: array[int], include_tables: bint
    ) -> Iterator[list[list[float]]]:
        """Yield `[marginals]` for each index: the probability of each state.

        With `include_tables`, yield `[marginals, log_forward, log_backward]`.
        """
        n, length = self.n, len(sequence)
        checkpoint_buffer = self.compute_checkpoints(
            cast(u32p, get_buffer_pointer(sequence)), length
        )
        marginals = array("d", [0]) * n
        for t in range(length):
            symbols = cast(u32p, get_buffer_pointer(sequence))
            checkpoints = cast(f64p, get_buffer_pointer(checkpoint_buffer))
            output = cast(f64p, get_buffer_pointer(marginals))
            backward = self.advance_marginals(symbols, t, length, checkpoints, output)
            result = [marginals.tolist()]
            if include_tables:
                forward = self.columns + self.column_length * (t & 1)
                result += [self.get_log_values(forward), self.get_log_values(backward)]
            yield result

    @cfunc
    def get_log_values(self, column: f64p) -> list[float]:
        return [get_log_value(column, self.n, state) for state in range(self.n)]

    def add_expected_counts(self, sequence: array[int], symbol_count: isize) -> bool:
        """Add the expected counts of `sequence`, whose ids are below `symbol_count`.

        Return False, and add nothing, if the sequence is impossible.
        """
        n, length, symbols = self.n, len(sequence), cast(u32p, get_buffer_pointer(sequence))
        if missing_count := symbol_count * n - len(self.emission_counts):
            self.emission_counts.frombytes(bytes(8 * missing_count))
        owned_buffers: list[object] = []
        checkpoint_buffer = self.compute_checkpoints(symbols, length)
        checkpoints = cast(f64p, retain_buffer(owned_buffers, checkpoint_buffer))
        marginals = cast(f64p, retain_buffer(owned_buffers, bytearray(8 * n)))
        emission_counts = cast(u64p, get_buffer_pointer(self.emission_counts))
        self.advance_marginals(symbols, 0, length, checkpoints, marginals)
        if not sum([marginals[state] for state in range(n)]):
            return False
        add_rounded_counts(cast(u64p, get_buffer_pointer(self.start_counts)), marginals, n)
        add_rounded_counts(emission_counts + n * symbols[0], marginals, n)
        memset(self.transition_sums, 0, 8 * n * n)
        for t in range(1, length):
            self.advance_marginals(symbols, t, length, checkpoints, marginals)
            add_rounded_counts(emission_counts + n * symbols[t], marginals, n)
            self.add_expected_transitions(self.columns + self.column_length * (~t & 1), marginals)
        transition_counts = cast(u64p, get_buffer_pointer(self.transition_counts))
        add_rounded_counts(transition_counts, self.transition_sums, n * n)
        return True


@cfunc
@inline
@nogil
@exceptval(check=False)
def add_rounded_counts(counts: u64p, expected: f64p, length: isize) -> void:
    """Add `expected` to `counts` in fixed point.

    Integer sums are the same however the sequences are divided among processes.
    """
    for i in range(length):
        counts[i] += cast(isize, expected[i] * COUNT_SCALE + 0.5)
