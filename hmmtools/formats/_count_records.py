"""Parses lines of counts, and of symbols with any states, into count records.

count_record.pxd has the layout of a record.
"""

import cython
from cython import address, bint, cast, cclass, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.hmmtools.formats.count_record import (
    KEY_OFFSET, finalize_record, get_key_size, get_record_size, is_pos_tag, is_trigram_record,
    is_word_record,
)  # fmt: skip
from cython.cimports.hmmtools.io._utf8 import count_field_characters, split_line
from cython.cimports.hmmtools.native.types import (
    copy_bytes, get_buffer_pointer, isize, load64, u64, u8, u8p, u8s,
)  # fmt: skip
from cython.cimports.hmmtools.native.unicode import TAB, Field, Fields
from cython.cimports.libc.string import memcmp, memcpy

from hmmtools.errors import COUNT_OVERFLOW, TRUNCATED_LINE, UPSTREAM_FAILED, LineError

# Follows the name of an event whose count is in billionths.
EXPECTED_COUNT_SUFFIX = "/1e9"
MAX_SYMBOL_SIZE = 1000
MAX_COUNT = 2**64 - 1

MAX_U64 = declare(u64, 0xFFFFFFFFFFFFFFFF)
MAX_NAME_SIZE = declare(isize, MAX_SYMBOL_SIZE)  # bytes in a symbol or a state
MAX_SENTENCE_LENGTH = declare(isize, 4000)  # characters in the record of a sentence
LOWER_CASE_BIT = declare(u8, 32)  # the ASCII case bit; lower-case labels mark word list entries


@cfunc
@nogil
@exceptval(check=False)
def write_record(record: u8p, fields: pointer[Field], field_count: isize, count: u64) -> u8p:
    """Write a record whose key is `fields` joined by TABs; return the address of the next."""
    output = record + KEY_OFFSET
    for i in range(field_count):
        memcpy(output, fields[i].start, fields[i].size)
        output += fields[i].size + 1
        output[-1] = TAB
    return finalize_record(record, output - 1, count)


@cfunc
@exceptval(0, check=True)
def parse_count(field: Field, weight: u64, line_index: isize) -> u64:
    """Return the decimal number in `field` times `weight`. Raises LineError."""
    count: u64 = 0
    for i in range(field.size):
        digit: u64 = field.start[i] - ord("0")
        if digit > 9:
            raise LineError(line_index, "the last field is not a count; write a whole number there")
        if count > (MAX_U64 - digit) // 10:
            raise LineError(line_index, COUNT_OVERFLOW)
        count = count * 10 + digit
    if weight > 1 and count > MAX_U64 // weight:
        raise LineError(line_index, COUNT_OVERFLOW)
    return count * weight


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_valid_transition(before: u8, after: u8) -> bint:
    """Return, without branching, whether the BMES label or ^ `before` may precede `after` or $."""
    in_word: bint = (before == ord("B")) | (before == ord("M"))
    after_word: bint = (before == ord("E")) | (before == ord("S")) | (before == ord("^"))
    continues_word: bint = (after == ord("M")) | (after == ord("E"))
    needs_boundary: bint = (after == ord("B")) | (after == ord("S")) | (after == ord("$"))
    return in_word & continues_word | after_word & needs_boundary


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_failure_marker(field: Field) -> bint:
    return field.size == 8 and not memcmp(field.start, b"!failed:", 8)


@cfunc
def make_format_error(
    fields: pointer[Field], field_count: isize, line_index: isize, cause: str
) -> Exception:
    """Return the error for a malformed line: `cause`, unless the line shows an upstream failure."""
    if is_failure_marker(fields[0]) or (field_count > 1 and is_failure_marker(fields[1])):
        cause = UPSTREAM_FAILED
    elif field_count == 1 and fields[0].start[fields[0].size] == TAB:
        cause = TRUNCATED_LINE
    return LineError(line_index, cause)


@cfunc
@nogil
@exceptval(check=False)
def is_trigram_line(fields: pointer[Field]) -> bint:
    """Return whether `fields` are three labels in a valid order, and their characters."""
    if fields[0].size != 3:
        return False
    labels = declare(u8s[3])
    case_bit: u8 = fields[0].start[1] & LOWER_CASE_BIT
    for i in range(3):
        labels[i] = fields[0].start[i] ^ (0 if fields[0].start[i] in b"^$" else case_bit)
        if labels[i] in b"^$" and (i == 1 or labels[i] != fields[0].start[i]):
            return False
    boundary_count: isize = (labels[0] == ord("^")) + (labels[2] == ord("$"))
    return (
        is_valid_transition(labels[0], labels[1])
        and is_valid_transition(labels[1], labels[2])
        and count_field_characters(fields[1]) == 3 - boundary_count
    )


@cfunc
@nogil
@exceptval(check=False)
def is_event_line(fields: pointer[Field], field_count: isize) -> bint:
    """Return whether `fields` are a start, state, step or emit line of a first-order model."""
    if (
        field_count not in (3, 4)
        or max(fields[1].size, fields[field_count - 2].size) > MAX_NAME_SIZE
    ):
        return False
    name = fields[0]
    if name.size > 4 and not memcmp(name.start + name.size - 4, b"/1e9", 4):
        name.size -= 4
    if field_count == 3:
        return name.size == 5 and not memcmp(name.start, b"start", 5)
    if name.size == 5:
        return not memcmp(name.start, b"state", 5)
    return name.size == 4 and not (
        memcmp(name.start, b"step", 4) and memcmp(name.start, b"emit", 4)
    )


@cfunc
@nogil
@exceptval(check=False)
def is_word_line(fields: pointer[Field]) -> bint:
    """Return whether `fields` are "word", three part-of-speech tags and a word."""
    for i in range(1, 4):
        is_boundary: bint = (
            i != 2
            and fields[i].size == 1
            and fields[i].start[0] == (ord("^") if i == 1 else ord("$"))
        )
        if not (is_boundary or is_pos_tag(fields[i].start, fields[i].size)):
            return False
    return (
        fields[0].size == 4
        and not memcmp(fields[0].start, b"word", 4)
        and fields[4].size <= MAX_NAME_SIZE
    )


@cfunc
@nogil
@exceptval(check=False)
def is_sentence_line(fields: pointer[Field]) -> bint:
    """Return whether `fields` are "line", a valid label sequence and as many characters."""
    if fields[0].size != 4 or memcmp(fields[0].start, b"line", 4):
        return False
    labels, length = fields[1].start, fields[1].size
    for i in range(length):
        previous: u8 = labels[i - 1] if i else ord("^")
        if labels[i] not in b"BMES" or not is_valid_transition(previous, labels[i]):
            return False
    return (
        length <= MAX_SENTENCE_LENGTH
        and is_valid_transition(labels[length - 1], ord("$"))
        and count_field_characters(fields[2]) == length
    )


def parse_counts(lines: bytes, weight: u64) -> bytes:
    """Return the records for complete `lines` of counts, skipping blank lines and zero counts."""
    buffer = bytearray(3 * len(lines) + 32)
    cursor, output = get_buffer_pointer(lines), get_buffer_pointer(buffer)
    end = cursor + len(lines)
    fields = declare(Fields[6])
    line_index: isize = 0
    while cursor < end:
        if field_count := split_line(address(cursor), fields, 6):
            is_sentence: bint = field_count == 4 and is_sentence_line(fields)
            is_word: bint = field_count == 6 and is_word_line(fields)
            is_ngram: bint = field_count == 3 and is_trigram_line(fields)
            if not (is_ngram or is_word or is_sentence or is_event_line(fields, field_count)):
                cause = "not a line of counts; give the output of hmm-count"
                raise make_format_error(fields, field_count, line_index, cause)
            if count := parse_count(fields[field_count - 1], weight, line_index):
                output = write_record(output, fields, field_count - 1, count)
        line_index += 1
    return copy_bytes(get_buffer_pointer(buffer), output - get_buffer_pointer(buffer))


@cfunc
@inline
@nogil
@exceptval(check=False)
def get_partition_index(record: u8p) -> isize:
    return 0 if is_trigram_record(record) else 1 if is_word_record(record) else 2


def partition_records(records: bytes) -> list[bytes]:
    """Return the trigram records, the tagged word records, and the remaining records."""
    partitions: list[list[bytes]] = [[], [], []]
    data, size = get_buffer_pointer(records), len(records)
    offset: isize = 0
    run_start: isize = 0
    while offset < size:
        index = get_partition_index(data + offset)
        offset += get_record_size(data + offset)
        if offset == size or get_partition_index(data + offset) != index:
            partitions[index].append(records[run_start:offset])
            run_start = offset
    return [b"".join(partition) for partition in partitions]


def separate_sentences(records: bytes) -> tuple[bytes, bytes]:
    """Return the records of sentences, and all others."""
    sentences: list[bytes] = []
    others: list[bytes] = []
    data, size = get_buffer_pointer(records), len(records)
    offset: isize = 0
    run_start: isize = 0
    while offset < size:
        end = offset + get_record_size(data + offset)
        if data[offset + KEY_OFFSET] == ord("l"):  # of "line", with which no other key starts
            others.append(records[run_start:offset])
            sentences.append(records[offset:end])
            run_start = end
        offset = end
    others.append(records[run_start:])
    return b"".join(sentences), b"".join(others)


def unpack_record(records: bytes, offset: isize) -> tuple[list[str], int, int]:
    """Return the key fields and the count of the record at `offset`, and the next offset."""
    record = get_buffer_pointer(records) + offset
    key = copy_bytes(record + KEY_OFFSET, get_key_size(record))
    return key.decode().split("\t"), load64(record), offset + get_record_size(record)


@cython.final
@cclass
class EventReader:
    """Converts `symbol TAB state` lines to start, transition and emission records."""

    weight: u64
    previous: bytes

    def __init__(self, weight: u64) -> None:
        self.weight = weight
        self.previous = b""

    def read_records(self, lines: bytes) -> bytes:
        """Return the records for the complete `lines`."""
        buffer = bytearray(16 * len(lines) + 2 * MAX_NAME_SIZE)
        cursor, output = get_buffer_pointer(lines), get_buffer_pointer(buffer)
        end = cursor + len(lines)
        fields, key = declare(Fields[2]), declare(Fields[3])
        previous_state = declare(Field)
        previous_state.start = get_buffer_pointer(self.previous)
        previous_state.size = len(self.previous)
        line_index: isize = -1
        while cursor < end:
            line_index += 1
            if not (field_count := split_line(address(cursor), fields, 2)):
                previous_state.size = 0
                continue
            if field_count != 2 or max(fields[0].size, fields[1].size) > MAX_NAME_SIZE:
                cause = f"not symbol TAB state; give two fields of up to {MAX_NAME_SIZE} bytes"
                raise make_format_error(fields, field_count, line_index, cause)
            key[0].start, key[0].size, key[1], key[2] = cast(u8p, b"emit"), 4, fields[1], fields[0]
            output = write_record(output, key, 3, self.weight)
            if previous_state.size:
                key[0].start, key[1], key[2] = cast(u8p, b"step"), previous_state, fields[1]
            else:
                key[0].start, key[0].size = cast(u8p, b"start"), 5
            output = write_record(output, key, 3 if previous_state.size else 2, self.weight)
            previous_state = fields[1]
        self.previous = copy_bytes(previous_state.start, previous_state.size)
        return copy_bytes(get_buffer_pointer(buffer), output - get_buffer_pointer(buffer))
