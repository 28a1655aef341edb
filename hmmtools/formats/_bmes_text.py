"""Writes and parses labeled characters as text; see hmm-pairs(5)."""

import cython
from cython import address, bint, cclass, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.hmmtools.formats.count_record import is_pos_tag
from cython.cimports.hmmtools.formats.labeled_character import LabeledCharacter
from cython.cimports.hmmtools.io._utf8 import split_line, write_number
from cython.cimports.hmmtools.native.types import (
    get_buffer_pointer, isize, load32, store64, u64, u8, u8p,
)  # fmt: skip
from cython.cimports.hmmtools.native.unicode import (
    ASCII_SPACE, LF, TAB, Field, Fields, get_char_size,
)  # fmt: skip
from cython.cimports.libc.string import memcpy

from hmmtools.errors import LineError, format_parameter
from hmmtools.formats._character_writer import CharacterWriter, OutputBuffer
from hmmtools.formats._count_records import is_valid_transition, make_format_error, parse_count

NOT_LABELED_MESSAGE = "not a character and B, M, E or S; give the corpus to bmes-tag first"


@cython.final
@cclass
class BmesWriter(CharacterWriter):
    """Writes a line for each character, and a blank line after each sentence."""

    output: OutputBuffer

    def __init__(self) -> None:
        self.output = OutputBuffer()

    @cfunc
    @exceptval(-1, check=False)
    def write_character(self, character: pointer[LabeledCharacter]) -> cython.int:
        self.output.reserve(64)  # the longest line has 60 bytes
        cursor = self.output.cursor
        store64(cursor, character[0].utf8)
        cursor += character[0].size
        cursor[0], cursor[1] = TAB, character[0].label
        cursor += 2
        if character[0].pos_tag.size:
            cursor[0] = ord("-")
            memcpy(cursor + 1, character[0].pos_tag.start, character[0].pos_tag.size)
            cursor += 1 + character[0].pos_tag.size
        if character[0].is_list_entry:
            cursor[0] = TAB
            cursor = write_number(cursor + 1, character[0].count)
        cursor[0] = LF
        self.output.cursor = cursor + 1
        return 0

    @cfunc
    @exceptval(-1, check=False)
    def end_sentence(self) -> cython.int:
        self.output.reserve(1)
        self.output.cursor[0] = LF
        self.output.cursor += 1
        return 0

    def take_output(self) -> bytes:
        return self.output.take_bytes()


@cfunc
@inline
@nogil
@exceptval(check=False)
def split_labeled_line(source: pointer[u8p], fields: pointer[Field]) -> isize:
    """`split_line` for three fields, with a fast path for a Han character, a TAB and a label."""
    line = source[0]
    if not (0xE4 <= line[0] <= 0xE9 and line[3] == TAB and line[4] > ASCII_SPACE and line[5] == LF):
        return split_line(source, fields, 3)
    fields[0].start, fields[0].size, fields[1].start, fields[1].size = line, 3, line + 4, 1
    source[0] = line + 6
    return 2


@cython.final
@cclass
class BmesParser:
    """Validates the lines of one file, and passes their characters to a writer."""

    writer: CharacterWriter
    weight: u64  # multiplies each count
    character: LabeledCharacter  # the last one; its label is ^ at the start of a sentence

    def __init__(self, writer: CharacterWriter, weight: u64) -> None:
        self.writer, self.weight = writer, weight
        self.character.label = ord("^")

    @cfunc
    @inline
    @exceptval(0, check=False)
    def parse_character(self, fields: pointer[Field], field_count: isize, line_index: isize) -> u8:
        """Store a line in `character`, except for its label, which is returned."""
        if field_count not in (2, 3):
            raise make_format_error(fields, field_count, line_index, NOT_LABELED_MESSAGE)
        character = address(self.character)
        text, label = fields[0], fields[1]
        is_list_entry: bint = field_count == 3
        character[0].pos_tag.size = 0
        if label.size > 2 and label.start[1] == ord("-") and not is_list_entry:
            if is_pos_tag(label.start + 2, label.size - 2):
                character[0].pos_tag.start = label.start + 2
                character[0].pos_tag.size, label.size = label.size - 2, 1
        is_one_character: bint = text.size == get_char_size(text.start[0])
        if not is_one_character or label.size != 1 or label.start[0] not in b"BMES":
            raise make_format_error(fields, field_count, line_index, describe_invalid_label())
        count = parse_count(fields[2], self.weight, line_index) if is_list_entry else self.weight
        if character[0].label == ord("^"):
            character[0].count, character[0].is_list_entry = count, is_list_entry
        elif count != character[0].count or is_list_entry != character[0].is_list_entry:
            message = "the count changes inside a sentence; give each line the same"
            raise LineError(line_index, message)
        character[0].utf8, character[0].size = load32(text.start), text.size
        return label.start[0]

    def parse_lines(self, lines: bytes) -> None:
        """Parse complete `lines`. Raises LineError."""
        cursor = get_buffer_pointer(lines)
        end = cursor + len(lines)
        fields = declare(Fields[3])
        line_index: isize = -1
        while cursor < end:
            line_index += 1
            field_count = split_labeled_line(address(cursor), fields)
            previous_label = self.character.label
            if not field_count and previous_label == ord("^"):
                continue
            label: u8 = (
                self.parse_character(fields, field_count, line_index) if field_count else ord("$")
            )
            if not is_valid_transition(previous_label, label):
                message = describe_invalid_transition(chr(previous_label), chr(label))
                raise LineError(line_index if field_count else line_index - 1, message)
            if field_count:
                self.character.label = label
                self.writer.write_character(address(self.character))
            else:
                self.character.label = ord("^")
                self.writer.end_sentence()


def describe_invalid_label() -> str:
    return f"{NOT_LABELED_MESSAGE}, or use {format_parameter('any_states', True)} for other states"


def describe_invalid_transition(before: str, after: str) -> str:
    cause = f"{after} follows {before}"
    if before == "^":
        cause = f"a sentence starts with {after}"
    if after == "$":
        cause = f"a sentence ends with {before}"
    hint = "tag each word S, or B, any number of M, and E, or convert the corpus with bmes-tag"
    return f"{cause}; {hint}"
