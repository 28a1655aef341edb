"""Runs the queries of hmm-decode on sequences of symbols, with a first-order model."""

import math
from array import array
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain, pairwise

from hmmtools.errors import HmmError, LineError, format_parameter
from hmmtools.hmm import graphviz
from hmmtools.hmm._forward_backward import ForwardBackward
from hmmtools.hmm._viterbi import ViterbiDecoder
from hmmtools.hmm.graphviz import ViterbiTable
from hmmtools.hmm.model import IMPOSSIBLE, WORD_END_LABELS, Hmm
from hmmtools.hmm.sequence_reader import MAX_CELLS, SequenceReader
from hmmtools.hmm.text_table import format_table
from hmmtools.io.text_reader import BLOCK_SIZE, Source

# A trellis has one cell for each symbol and state.
MAX_EXPLAINED_CELLS = 100_000
MAX_DRAWN_CELLS = 2000
STATES_PER_CHUNK = 1 << 15  # a long path is formatted in chunks of this length

Query = Callable[["array[int]"], Iterator[str]]  # maps a sequence of symbol ids to its output


def _format_number(value: float) -> str:
    return repr(value + 0.0)  # the addition turns -0.0 into 0.0


class Decoder:
    """Provides the queries. `warn` gets a message for each sequence with probability 0."""

    def __init__(self, hmm: Hmm, by_character: bool, warn: Callable[[str], None]) -> None:
        self._hmm, self._warn = hmm, warn
        self._reader = SequenceReader(hmm, by_character)
        self._symbol_names = self._reader.symbols.names
        self._viterbi = ViterbiDecoder(len(hmm.states), self._reader.parameters)
        self._location = ("", 0)  # the file name and line number of the current sequence

    @cached_property
    def _forward_backward(self) -> ForwardBackward:
        return ForwardBackward(len(self._hmm.states), self._reader.parameters)

    def run_query(self, source: Source, query: Query) -> Iterator[bytes]:
        """Yield the output for each line as soon as it is read. A blank line gives a blank line."""
        output = bytearray()
        try:
            for line_number, sequence in self._reader.read_sequences(source):
                self._location = source.name, line_number
                if sequence is None:  # the next read may block, so flush
                    yield bytes(output)
                    output.clear()
                    continue
                for text in query(sequence) if sequence else ["\n"]:
                    output += text.encode()
                    if len(output) > BLOCK_SIZE:
                        yield bytes(output)
                        output.clear()
                if len(self._symbol_names) > self._reader.symbols.known_count:
                    self._reader.symbols.remove_unknown_symbols()
        except HmmError:
            yield bytes(output)
            raise
        except LineError as error:
            yield bytes(output)
            raise HmmError(f"{source.name}:{line_number}: {error}") from None

    def _check_possible(self, sequence: array[int], log_probability: float) -> bool:
        """Return whether `sequence` is possible, and warn if it is not."""
        if log_probability == IMPOSSIBLE:
            unreachable_index = self._forward_backward.find_first_unreachable_index(sequence)
            cause = self._reader.describe_impossible(sequence, unreachable_index)
            file_name, line_number = self._location
            self._warn(f"{file_name}:{line_number}: impossible: {cause}")
        return log_probability > IMPOSSIBLE

    def _format_path(self, path: array[int], log_probability: float) -> Iterator[str]:
        states = self._hmm.states
        for start in range(0, len(path), STATES_PER_CHUNK):
            names = [states[i] for i in path[start : start + STATES_PER_CHUNK]]
            yield (" " if start else "") + " ".join(names)
        yield f"\t{_format_number(log_probability)}\n"

    def format_best_path(self, sequence: array[int]) -> Iterator[str]:
        path, log_probability = self._viterbi.find_best_path(sequence, None)
        is_possible = self._check_possible(sequence, log_probability)
        return self._format_path(path if is_possible else path[:0], log_probability)

    def format_best_paths(self, max_count: int, sequence: array[int]) -> Iterator[str]:
        state_count = len(self._hmm.states)
        # At most state_count ** length paths exist. Capping the exponent keeps the power small.
        count = min(max_count, state_count ** min(len(sequence), max_count.bit_length()))
        if count * len(sequence) * state_count > MAX_CELLS:
            raise LineError(0, f"paths times symbols times states pass {MAX_CELLS}; ask for fewer")
        paths = self._viterbi.find_best_paths(sequence, count)
        for path, log_probability in paths:
            yield from self._format_path(path, log_probability)
        if not paths:
            yield from self.format_best_path(sequence)  # warns, and writes an empty path
        yield "\n"

    def format_likelihood(self, sequence: array[int]) -> Iterator[str]:
        log_probability = self._forward_backward.compute_log_likelihood(sequence)
        self._check_possible(sequence, log_probability)
        yield _format_number(log_probability) + "\n"

    def format_marginals(self, sequence: array[int]) -> Iterator[str]:
        columns = self._forward_backward.compute_marginals(sequence, False)
        first_column = next(columns)
        is_possible = self._check_possible(sequence, 0 if any(first_column[0]) else IMPOSSIBLE)
        for symbol, (marginals,) in zip(sequence, chain([first_column], columns), strict=True):
            cells = map(repr, marginals) if is_possible else ["nan"] * len(marginals)
            yield "\t".join([self._symbol_names[symbol], *cells]) + "\n"
        yield "\n"

    def make_path_query(self, text: str) -> Query:
        """Return a query for the joint log probability of a sequence and the path in `text`.

        One-character states need no spaces between them. Raise ValueError for an unknown state.
        """
        hmm, path = self._hmm, text.split()
        if not set(path) <= set(hmm.states) and set("".join(path)) <= set(hmm.states):
            path = list("".join(path))
        if not path or not set(path) <= set(hmm.states):
            raise ValueError(
                f"{format_parameter('path')} must be states of the model: "
                f"{' '.join(hmm.states):.200}; got {text!r:.40}"
            )
        can_end = not hmm.is_bmes_model() or path[-1] in WORD_END_LABELS
        transitions = [hmm.transition[a].get(b, IMPOSSIBLE) for a, b in pairwise(path)]
        transitions += [hmm.start.get(path[0], IMPOSSIBLE), 0 if can_end else IMPOSSIBLE]

        def format_joint_probability(sequence: array[int]) -> Iterator[str]:
            if len(sequence) != len(path):
                cause = f"{len(sequence)} symbols for {len(path)} states"
                raise LineError(0, f"{cause}; fix {format_parameter('path')}")
            emissions = [
                hmm.emission[state].get(self._symbol_names[i], hmm.unseen.get(state, IMPOSSIBLE))
                for state, i in zip(path, sequence, strict=True)
            ]
            yield _format_number(math.fsum(transitions + emissions)) + "\n"

        return format_joint_probability

    def _compute_viterbi_table(
        self, sequence: array[int], max_cells: int
    ) -> tuple[ViterbiTable, array[int], float]:
        """Return the table, the best path (empty if there is none) and its log probability."""
        if len(sequence) * len(self._hmm.states) > max_cells:
            raise LineError(0, f"over {max_cells} symbols times states; show a shorter line")
        table: ViterbiTable = []
        path, log_probability = self._viterbi.find_best_path(sequence, table)
        return table, path if log_probability > IMPOSSIBLE else path[:0], log_probability

    def format_tables(self, sequence: array[int]) -> Iterator[str]:
        """Yield the Viterbi scores and backpointers, the forward and backward tables, and the path.

        In each table, an asterisk marks the states of the best path.
        """
        states, known_count = self._hmm.states, self._reader.symbols.known_count
        table, path, log_probability = self._compute_viterbi_table(sequence, MAX_EXPLAINED_CELLS)
        columns = self._forward_backward.compute_marginals(sequence, True)
        _, forward, backward = zip(*columns, strict=True)

        def format_section(
            title: str, rows: Iterable[Iterable[float | str]], format_spec: str
        ) -> Iterator[str]:
            lines = [[title, *(state + " " for state in states)]]
            for i, (symbol, row) in enumerate(zip(sequence, rows, strict=True)):
                cells = (
                    f"{value:{format_spec}}{'*' if state in path[i : i + 1] else ' '}"
                    for state, value in enumerate(row)
                )
                name = self._symbol_names[symbol] if symbol < known_count else "(unknown)"
                lines.append([name, *cells])
            yield from [*format_table(lines), "\n"]

        previous_states = (
            [
                states[backpointer] if i and score > IMPOSSIBLE else "-"
                for score, backpointer in zip(scores, backpointers, strict=True)
            ]
            for i, (scores, backpointers) in enumerate(table)
        )
        yield from format_section("weight", (scores for scores, _ in table), ".6g")
        yield from format_section("from", previous_states, "")
        yield from format_section("forward", forward, ".6g")
        yield from format_section("backward", backward, ".6g")
        self._check_possible(sequence, log_probability)
        yield from self._format_path(path, log_probability)

    def draw_trellis(self, sequence: array[int]) -> Iterator[str]:
        table, path, log_probability = self._compute_viterbi_table(sequence, MAX_DRAWN_CELLS)
        self._check_possible(sequence, log_probability)
        symbols = [self._symbol_names[symbol] for symbol in sequence]
        return graphviz.draw_trellis(self._hmm.states, symbols, table, path.tolist())
