"""Converts packed count records to sortable records, and those to labeled trigrams.

A sortable record's value is a count. Its key holds, from the highest bits: the middle character (18
bits), both neighbors (36), whether the trigram is from a word list (1) and its transition index
(4). Characters are folded and then scrambled by an invertible multiplication, so that sorting
groups the trigrams by middle character and shuffles them within a group.

A transition index has a bit for each of the four positions around the three characters, set at a
word boundary, the leftmost highest. A label is the two bits around one character: M, E, B or S.
"""

from collections.abc import Callable, Iterable, Iterator

import cython
from cython import address, bint, cast, cclass, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.hmmtools.formats.count_record import (
    KEY_OFFSET, get_key_size, get_record_size, is_trigram_record,
)  # fmt: skip
from cython.cimports.hmmtools.io._utf8 import read_chars
from cython.cimports.hmmtools.io.key_value_record import KeyValueRecord
from cython.cimports.hmmtools.native.types import (
    copy_bytes, get_buffer_pointer, isize, load64, u16p, u32, u32s, u64, u64p, u64ps, u64s, u8, u8p,
)  # fmt: skip
from cython.cimports.hmmtools.native.unicode import (
    FIRST_SYMBOL, NO_SYMBOL, SENTENCE_BOUNDARY, UNKNOWN_CONTEXT,
)  # fmt: skip
from cython.cimports.hmmtools.training.types import LabeledTrigram

from hmmtools.errors import COUNT_OVERFLOW, LineError, format_parameter

FOLDED_CODE_POINT_COUNT = 1 << 18
RESERVED_CODE_POINT = 0xD800  # folding gives this plus the symbol id for a reserved symbol

CHARACTER_MASK = declare(u64, (1 << 18) - 1)
NEIGHBORS_MASK = declare(u64, (1 << 36) - 1)
SCRAMBLE = declare(u64, 0x9E377A7C1)
UNSCRAMBLE = declare(u64, pow(0x9E377A7C1, -1, 1 << 36))
# A dictionary entry is certainly a word, so its count is inflated to make discounts negligible.
DICTIONARY_COUNT_FACTOR = declare(cython.double, 10)
DICTIONARY_COUNT_OFFSET = declare(cython.double, 100)
PAGE_SIZE = declare(isize, 256)  # characters
# u64s per character: a count for each label, and 1 + its folded code point
CELL_SIZE = declare(isize, 5)


@cfunc
@inline
@nogil
@exceptval(check=False)
def make_trigram_key(left: u64, middle: u64, right: u64, is_entry: u64, transition: u64) -> u64:
    neighbors = (left << 18 | right) * SCRAMBLE & NEIGHBORS_MASK
    return (middle * SCRAMBLE & CHARACTER_MASK) << 46 | neighbors << 10 | is_entry << 4 | transition


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_word_start(label: u8) -> u8:
    return label not in b"MEme"


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_word_end(label: u8) -> u8:
    return label not in b"BMbm"


@cython.final
@cclass
class CorpusStatistics:
    """Makes the sortable records, and meanwhile sums the counts of the first-order model."""

    character_count = declare(u64, visibility="readonly")
    dictionary_character_count = declare(u64, visibility="readonly")
    transition_counts = declare(u64s[24])
    fold: Callable[[int], int]
    reserved_code_point: u64
    pages: dict[int, bytearray]
    cells = declare(u64ps[4352])

    def __init__(self, fold: Callable[[int], int]) -> None:
        self.fold = fold
        self.reserved_code_point = RESERVED_CODE_POINT
        self.pages = {}

    @cfunc
    @inline
    def get_cell(self, code_point: u32) -> u64p:
        """Return the counters of `code_point`, allocating its page on first use."""
        page = code_point >> 8
        if not self.cells[page]:
            self.pages[page] = bytearray(8 * CELL_SIZE * PAGE_SIZE)
            self.cells[page] = cast(u64p, get_buffer_pointer(self.pages[page]))
        cell = self.cells[page] + CELL_SIZE * (code_point & 0xFF)
        if not cell[4]:
            cell[4] = 1 + self.fold(code_point)
        return cell

    @cfunc
    def add_record(self, record: u8p, output: pointer[KeyValueRecord]) -> isize:
        """Write the sortable records for `record`, and return their count.

        The first trigram of a sentence gives a second record, for the start of the sentence.
        """
        count, labels = load64(record), record + KEY_OFFSET
        self.character_count += count
        if self.character_count < count:
            raise LineError(None, COUNT_OVERFLOW)
        is_first: bint = labels[0] == ord("^")
        is_entry: bint = labels[1] >= ord("a")
        self.dictionary_character_count += count * is_entry
        code_points = declare(u32s[3])
        cursor = labels + 4
        key_end = labels + get_key_size(record)
        read_chars(address(cursor), key_end, code_points + is_first, 3 - is_first, False)
        label: u8 = is_word_start(labels[1]) << 1 | is_word_end(labels[1])
        transition: u8 = is_word_start(labels[0]) << 3 | label << 1 | is_word_end(labels[2])

        previous: isize = transition >> 2
        if is_first:
            previous = 4 + is_entry
        elif label & 2 and code_points[0] in (ord("。"), ord("！"), ord("？")):
            previous = 4
        self.transition_counts[4 * previous + label] += count
        cell = self.get_cell(code_points[1])
        cell[label] += count

        padding = self.reserved_code_point + (UNKNOWN_CONTEXT if is_entry else SENTENCE_BOUNDARY)
        left = padding if is_first else self.get_cell(code_points[0])[4] - 1
        right = padding if labels[2] == ord("$") else self.get_cell(code_points[2])[4] - 1
        output[0].key = make_trigram_key(left, cell[4] - 1, right, is_entry, transition)
        output[1].key = make_trigram_key(padding, padding, cell[4] - 1, is_entry, 12 | label)
        output[0].value = output[1].value = count
        return 1 + is_first

    def make_records(self, records: bytes) -> bytes:
        buffer = bytearray(2 * len(records) + 32)
        output = cast(pointer[KeyValueRecord], get_buffer_pointer(buffer))
        record_count: isize = 0
        record = get_buffer_pointer(records)
        end = record + len(records)
        while record < end:
            if not is_trigram_record(record):
                raise LineError(
                    None,
                    f"counts of {format_parameter('any_states')} or {format_parameter('expect')}; "
                    f"fit them with {format_parameter('order', 1)}",
                )
            record_count += self.add_record(record, output + record_count)
            record += get_record_size(record)
        return copy_bytes(output, record_count * cython.sizeof(KeyValueRecord))

    def get_transition_counts(self) -> list[int]:
        """Return the counts indexed by 4 * previous + label.

        `previous` is a label, 4 at the start of a sentence, or 5 at that of a dictionary entry.
        """
        return [self.transition_counts[i] for i in range(24)]

    def get_character_counts(self) -> Iterator[tuple[int, list[int]]]:
        """Yield the code point of each counted character, and its count under each label."""
        page: isize
        code_point: isize
        for page in sorted(self.pages):
            for code_point in range(PAGE_SIZE * page, PAGE_SIZE * (page + 1)):
                cell = self.cells[page] + CELL_SIZE * (code_point & 0xFF)
                if cell[0] | cell[1] | cell[2] | cell[3]:
                    yield code_point, [cell[0], cell[1], cell[2], cell[3]]


def count_groups(records: bytes, sizes: dict[int, int]) -> None:
    """Add the number of sorted `records` of each middle character to `sizes`."""
    record_array = cast(pointer[KeyValueRecord], get_buffer_pointer(records))
    record_count: isize = len(records) // cython.sizeof(KeyValueRecord)
    start: isize = 0
    for i in range(1, record_count + 1):
        if i == record_count or record_array[i].key >> 46 != record_array[start].key >> 46:
            middle = (record_array[start].key >> 46) * UNSCRAMBLE & CHARACTER_MASK
            sizes[middle] = sizes.get(middle, 0) + i - start
            start = i


def decode_trigrams(records: bytes, symbols: memoryview) -> bytearray:
    """Return the LabeledTrigram array of `records`, omitting those with an unknown neighbor.

    `symbols` has a 16-bit symbol id for each folded code point.
    """
    record_count: isize = len(records) // cython.sizeof(KeyValueRecord)
    buffer = bytearray(record_count * cython.sizeof(LabeledTrigram))
    record_array = cast(pointer[KeyValueRecord], get_buffer_pointer(records))
    output = cast(pointer[LabeledTrigram], get_buffer_pointer(buffer))
    symbol_ids = cast(u16p, get_buffer_pointer(symbols))
    output_count: isize = 0
    for i in range(record_count):
        neighbors = (record_array[i].key >> 10) * UNSCRAMBLE & NEIGHBORS_MASK
        trigram = output + output_count
        trigram[0].left = symbol_ids[neighbors >> 18]
        trigram[0].right = symbol_ids[neighbors & CHARACTER_MASK]
        trigram[0].transition_index = record_array[i].key & 15
        trigram[0].is_dictionary_entry = record_array[i].key >> 4 & 1
        trigram[0].count = record_array[i].value
        if trigram[0].is_dictionary_entry:
            trigram[0].count = DICTIONARY_COUNT_FACTOR * trigram[0].count + DICTIONARY_COUNT_OFFSET
        output_count += trigram[0].left != NO_SYMBOL and trigram[0].right != NO_SYMBOL
    del buffer[output_count * cython.sizeof(LabeledTrigram) :]
    return buffer


def compute_boundary_diversity(chunks: Iterable[bytearray]) -> float:
    """Return the effective number of distinct trigrams that have an inner boundary.

    This is the inverse Simpson index: 1 / the probability that two of them, drawn in proportion to
    their counts, are the same.
    """
    total: float = 0
    square_sum: float = 0
    for chunk in chunks:
        trigrams = cast(pointer[LabeledTrigram], get_buffer_pointer(chunk))
        for i in range(len(chunk) // cython.sizeof(LabeledTrigram)):
            # Reserved symbols are excluded: sentence boundaries and digits repeat in any text.
            bits = trigrams[i].transition_index
            has_left_boundary: bint = bits & 4 and trigrams[i].left >= FIRST_SYMBOL
            has_right_boundary: bint = bits & 2 and trigrams[i].right >= FIRST_SYMBOL
            if has_left_boundary or has_right_boundary:
                total += trigrams[i].count
                square_sum += trigrams[i].count ** 2
    return total**2 / square_sum if square_sum else 0
