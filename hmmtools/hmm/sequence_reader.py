"""Reads one sequence of symbols per line, as the symbol ids of a first-order model."""

from array import array
from collections.abc import Iterator

from hmmtools.errors import HmmError, format_parameter
from hmmtools.hmm.model import Hmm
from hmmtools.io.text_reader import BLOCK_SIZE, Source, read_blocks

MAX_CELLS = 100_000_000  # a sequence's length times the number of states
MAX_SEQUENCE_LENGTH = 20_000_000  # symbols


class SymbolTable(dict[str, int]):
    """Maps symbols to ids. The model's start at 1; an unknown symbol gets the next id on lookup."""

    def __init__(self, hmm: Hmm) -> None:
        self.names = ["", *hmm.get_symbols()]  # indexed by id
        self.known_count = len(self.names)
        super().__init__((name, i) for i, name in enumerate(self.names) if i)

    def __missing__(self, name: str) -> int:
        self[name] = len(self.names)
        self.names.append(name)
        return self[name]

    def remove_unknown_symbols(self) -> None:
        while len(self.names) > self.known_count:
            del self[self.names.pop()]


class SequenceReader:
    """Splits lines at whitespace or, with `by_character` or a BMES model, into characters."""

    def __init__(self, hmm: Hmm, by_character: bool) -> None:
        self.symbols = SymbolTable(hmm)
        self.parameters = hmm.pack_parameters([None, *self.symbols.names[1:]])
        self._by_character = by_character or hmm.is_bmes_model()
        self._max_length = min(MAX_SEQUENCE_LENGTH, MAX_CELLS // len(hmm.states))

    def read_sequences(self, source: Source) -> Iterator[tuple[int, array[int] | None]]:
        """Yield each line's number and sequence.

        After each block the sequence is None, which signals that the next read may wait for input.
        """
        sequence, partial_symbol = array("I"), ""
        for block in read_blocks(source):
            *lines, tail = (partial_symbol + block.data.decode()).split("\n")
            ends_within_symbol = tail and not (self._by_character or tail[-1].isspace())
            partial_symbol = tail.rsplit(None, 1)[-1] if ends_within_symbol else ""
            tail = tail.removesuffix(partial_symbol)
            for line_number, line in enumerate([*lines, tail], block.line):
                symbols = "".join(line.split()) if self._by_character else line.split()
                sequence.fromlist(list(map(self.symbols.__getitem__, symbols)))
                if len(sequence) > self._max_length:
                    cause = f"a sequence of over {self._max_length} symbols; break it into lines"
                    raise HmmError(f"{source.name}:{line_number}: {cause}")
                if line_number < block.line + len(lines):
                    yield line_number, sequence
                    sequence = array("I")
            yield line_number, None
            if len(partial_symbol) > BLOCK_SIZE:
                raise HmmError(
                    f"{source.name}:{line_number}: a symbol of over {BLOCK_SIZE} characters; put "
                    f"spaces between the symbols, or use {format_parameter('by_character', True)}"
                )

    def describe_impossible(self, sequence: array[int], unreachable_index: int) -> str:
        """Explain why `sequence` has probability 0, given its first unreachable index."""
        if unreachable_index == len(sequence):
            return f"no path can end at the last symbol, {self.symbols.names[sequence[-1]]!r:.40}"
        name = self.symbols.names[sequence[unreachable_index]]
        return f"no path reaches symbol {unreachable_index + 1}, {name!r:.40}"
