"""The E step of Baum-Welch: the expected counts of unlabeled sequences under a model."""

from collections.abc import Iterable, Iterator
from itertools import product

from hmmtools.errors import COUNT_OVERFLOW, HmmError, format_parameter
from hmmtools.formats._count_records import EXPECTED_COUNT_SUFFIX, MAX_COUNT, MAX_SYMBOL_SIZE
from hmmtools.hmm._forward_backward import UNITS_PER_OCCURRENCE, ForwardBackward
from hmmtools.hmm.model import Hmm
from hmmtools.hmm.sequence_reader import MAX_SEQUENCE_LENGTH, SequenceReader
from hmmtools.io.text_reader import Source

# The counts are flushed when either limit is exceeded.
MAX_NEW_CELLS = 1 << 18  # unknown symbols times states; bounds the memory
MAX_SYMBOLS_READ = MAX_COUNT // UNITS_PER_OCCURRENCE - MAX_SEQUENCE_LENGTH  # prevents overflow
LINES_PER_CHUNK = 4096


def _flush_counts(
    posterior: ForwardBackward, states: list[str], symbols: list[str], weight: int
) -> Iterator[bytes]:
    """Yield the accumulated counts times `weight` as chunks of text, and clear them."""
    starts, transitions, emissions = posterior.get_counts()
    tables = {
        "start": zip(states, starts, strict=True),
        "step": zip(map("\t".join, product(states, states)), transitions, strict=True),
        "emit": zip((f"{s}\t{x}" for x in symbols for s in states), emissions, strict=False),
    }
    for event_type, counts in tables.items():
        lines = []
        for key, count in counts:
            if count * weight > MAX_COUNT:
                raise HmmError(COUNT_OVERFLOW)
            if count:
                lines.append(f"{event_type}{EXPECTED_COUNT_SUFFIX}\t{key}\t{count * weight}\n")
            if len(lines) > LINES_PER_CHUNK:
                yield "".join(lines).encode()
                lines.clear()
        yield "".join(lines).encode()
    posterior.clear_counts()


def compute_expected_counts(
    hmm: Hmm, sources: Iterable[Source], by_character: bool, weight: int
) -> Iterator[bytes]:
    """Yield the expected counts of `sources` under `hmm`, as chunks of counts text."""
    reader = SequenceReader(hmm, by_character)
    symbols, posterior = reader.symbols, ForwardBackward(len(hmm.states), reader.parameters)
    read_count, checked_count, wrote_states = 0, symbols.known_count, False
    for source in sources:
        for line_number, sequence in reader.read_sequences(source):
            if not sequence:
                continue
            if not wrote_states:  # so that the next model has the same states, in the same order
                lines = (
                    f"state{EXPECTED_COUNT_SUFFIX}\t{i}\t{s}\t1\n" for i, s in enumerate(hmm.states)
                )
                yield "".join(lines).encode()
                wrote_states = True
            if not posterior.add_expected_counts(sequence, len(symbols.names)):
                index = posterior.find_first_unreachable_index(sequence)
                cause = reader.describe_impossible(sequence, index)
                raise HmmError(
                    f"{source.name}:{line_number}: {cause}; start from a model that allows it"
                )
            read_count += len(sequence)
            if checked_count < len(symbols.names):
                if (
                    max(len(name.encode()) for name in symbols.names[checked_count:])
                    > MAX_SYMBOL_SIZE
                ):
                    cause = (
                        f"a symbol of over {MAX_SYMBOL_SIZE} bytes; separate symbols with "
                        f"spaces, or use {format_parameter('by_character', True)}"
                    )
                    raise HmmError(f"{source.name}:{line_number}: {cause}")
                checked_count = len(symbols.names)
            new_cell_count = (checked_count - symbols.known_count) * len(hmm.states)
            if read_count > MAX_SYMBOLS_READ or new_cell_count > MAX_NEW_CELLS:
                yield from _flush_counts(posterior, hmm.states, symbols.names, weight)
                symbols.remove_unknown_symbols()
                read_count, checked_count = 0, symbols.known_count
    yield from _flush_counts(posterior, hmm.states, symbols.names, weight)
