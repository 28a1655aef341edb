"""The Viterbi algorithm for a first-order HMM, on log probabilities in double precision.

A tie goes to the state with the lower index. In this module, `n` is the number of states.
"""

from __future__ import annotations

from array import array

import cython
from cython import cast, cclass, cfunc, exceptval, nogil, void
from cython.cimports.hmmtools.hmm.types import (
    HmmParameters, advance_viterbi, bind_parameters, find_best_state, get_emissions,
)  # fmt: skip
from cython.cimports.hmmtools.native.types import (
    f64p, get_buffer_pointer, isize, retain_buffer, u16p, u32p,
)  # fmt: skip
from cython.cimports.libc.math import INFINITY


@cclass
class ViterbiDecoder:
    """Decodes sequences, which are nonempty arrays of 32-bit symbol ids."""

    parameters: array[float]  # owns the memory that `model` points to
    model: HmmParameters
    columns: bytearray  # two alternating columns of scores

    def __init__(self, state_count: isize, parameters: array[float]) -> None:
        self.parameters = parameters
        self.model = bind_parameters(state_count, parameters)
        self.columns = bytearray(16 * state_count)

    def find_best_path(
        self, sequence: array[int], table: list[tuple[list[float], list[int]]] | None
    ) -> tuple[array[int], float]:
        """Return the states of the best path and its log probability.

        If `table` is a list, append the scores and the backpointers of each column to it.
        """
        n, length = self.model.state_count, len(sequence)
        symbols = cast(u32p, get_buffer_pointer(sequence))
        backpointer_buffer = bytearray(2 * n * length)
        backpointers = cast(u16p, get_buffer_pointer(backpointer_buffer))
        columns = cast(f64p, get_buffer_pointer(self.columns))
        previous: f64p = cython.NULL
        for i in range(length):
            current = columns + n * (i & 1)
            advance_viterbi(self.model, n, symbols[i], previous, current, backpointers + n * i)
            previous = current
            if table is not None:
                scores = [current[state] for state in range(n)]
                table.append((scores, [backpointers[n * i + state] for state in range(n)]))
        result = array("H", bytes(2 * length))
        path = cast(u16p, get_buffer_pointer(result))
        log_probability = find_best_state(previous, self.model.final, n, path + length - 1)
        for i in range(length - 1, 0, -1):
            path[i - 1] = backpointers[n * i + path[i]]
        return result, log_probability

    def find_best_paths(self, sequence: array[int], count: isize) -> list[tuple[array[int], float]]:
        """Return up to `count` possible paths with their log probabilities, the best first.

        A column holds the `count` best scores of each state, at index `count * state + rank`.
        A backpointer is such an index into the previous column.
        """
        model, n, length = self.model, self.model.state_count, len(sequence)
        symbols = cast(u32p, get_buffer_pointer(sequence))
        owned_buffers: list[object] = []
        previous = cast(f64p, retain_buffer(owned_buffers, bytearray(8 * n * count)))
        current = cast(f64p, retain_buffer(owned_buffers, bytearray(8 * n * count)))
        backpointer_buffer = bytearray(4 * n * count * (length + 1))
        backpointers = cast(u32p, retain_buffer(owned_buffers, backpointer_buffer))
        heads = cast(u32p, retain_buffer(owned_buffers, bytearray(4 * n)))
        for k in range(n * count):
            start_score = model.start[k // count] + get_emissions(model, symbols[0])[k // count]
            previous[k] = -INFINITY if k % count else start_score
        for i in range(1, length):
            for state in range(n):
                scores, origins = current + count * state, backpointers + count * (n * i + state)
                transitions = model.transitions + n * state
                merge_best_scores(previous, transitions, n, count, heads, scores, origins)
                for k in range(count):
                    scores[k] += get_emissions(model, symbols[i])[state]
            previous, current = current, previous
        final_origins = backpointers + count * n * length
        merge_best_scores(previous, model.final, n, count, heads, current, final_origins)
        paths = []
        for k in range(count):
            if current[k] > -INFINITY:
                path = array("H", bytes(2 * length))
                entry = final_origins[k]
                for i in range(length - 1, -1, -1):
                    path[i], entry = entry // count, backpointers[count * n * i + entry]
                paths.append((path, current[k]))
        return paths


@cfunc
@nogil
@exceptval(check=False)
def merge_best_scores(
    lists: f64p, addends: f64p, n: isize, count: isize, heads: u32p, scores: f64p, origins: u32p
) -> void:
    """Merge `n` descending lists of `count` scores, adding `addends[state]` to each list.

    Store the `count` best sums in `scores`, and their indices into `lists` in `origins`.
    `heads` is scratch space for `n` indices.
    """
    for state in range(n):
        heads[state] = count * state
    for k in range(count):
        best: isize = 0
        for state in range(1, n):
            if lists[heads[state]] + addends[state] > lists[heads[best]] + addends[best]:
                best = state
        scores[k], origins[k] = lists[heads[best]] + addends[best], heads[best]
        heads[best] += 1
