"""Replaces entities, and the other occurrences of the names among them, by placeholders.

A `text` is UTF-32, with an LF after each line or record, and `spans` are its entities as an
EntityWriter gives them. They may overlap.
"""

from __future__ import annotations

from array import array

import cython
from cython import (
    address, bint, cast, cclass, cfunc, declare, exceptval, inline, nogil, pointer, void,
)  # fmt: skip
from cython.cimports.hmmtools.native.id_table import (
    IdTable, clear_id_table, create_id_table, find_id, resize_id_table,
)  # fmt: skip
from cython.cimports.hmmtools.native.types import (
    HASH_MULTIPLIER, find_code_point, get_buffer_pointer, isize, retain_buffer, u32, u32p, u64, u8p,
)  # fmt: skip
from cython.cimports.hmmtools.native.unicode import LF, get_char_size
from cython.cimports.hmmtools.ner.types import EntitySpan, MaskingInput
from cython.cimports.libc.string import memcpy

from hmmtools.errors import LineError
from hmmtools.native.memory import allocate_zeros

MAX_REPEATED_LENGTH = declare(isize, 64)  # characters in a name that is searched for
MAX_PREFIX_COUNT = declare(isize, 1 << 22)  # distinct prefixes of the names in one line
INITIAL_SLOT_COUNT = declare(isize, 4096)


@cfunc
@inline
@nogil
@exceptval(check=False)
def extend_key(key: u64, code_point: u32) -> u64:
    """Return the hash of a string with one more character. That of the empty string is 0."""
    return ((key ^ key >> 32) + code_point + 1) * HASH_MULTIPLIER


@cfunc
@inline
@nogil
@exceptval(check=False)
def get_source_size(source: u8p, is_json: bint) -> isize:
    """Return the bytes in one character of UTF-8, which with `is_json` may be an escape."""
    if not (is_json and source[0] == ord("\\")):
        return get_char_size(source[0])
    if source[1] != ord("u"):
        return 2
    is_high_surrogate: bint = source[2] | 32 == ord("d") and source[3] in b"89abAB"
    return 12 if is_high_surrogate else 6


@cfunc
def bind_input(data: bytes, ranges: array[int], text: bytes, spans: bytearray) -> MaskingInput:
    source = declare(MaskingInput)
    source.data = get_buffer_pointer(data)
    source.ranges = cast(pointer[isize], get_buffer_pointer(ranges))
    source.range_count = len(ranges) // 2
    source.text, source.length = cast(u32p, get_buffer_pointer(text)), len(text) // 4
    source.entities = cast(pointer[EntitySpan], get_buffer_pointer(spans))
    source.entities_end = source.entities + cast(isize, len(spans) // cython.sizeof(EntitySpan))
    return source


@cython.final
@cclass
class Masker:
    """The state of one thread."""

    owned_buffers: list[object]
    placeholders: list[bytes]  # by type index
    is_name_type: u8p  # by type index
    is_json: bint
    prefixes: IdTable  # the hash of each prefix of the current line's names
    name_types: u8p  # by prefix id: 1 plus the type index of a whole name, or else 0
    is_overflowed: bint
    masked_end: isize  # a mask may end in the next part of a long line

    def __init__(self, placeholders: list[bytes], is_name_type: bytes, is_json: bint) -> None:
        owned: list[object] = []
        self.owned_buffers, self.placeholders, self.is_json = owned, placeholders, is_json
        self.is_name_type = cast(u8p, retain_buffer(owned, is_name_type))
        self.prefixes = create_id_table(owned, allocate_zeros, MAX_PREFIX_COUNT)
        resize_id_table(address(self.prefixes), INITIAL_SLOT_COUNT)
        name_types = allocate_zeros(MAX_PREFIX_COUNT + 1, dense=False)
        self.name_types = cast(u8p, retain_buffer(owned, name_types))

    @cfunc
    @nogil
    @exceptval(check=False)
    def add_name(self, text: u32p, span: EntitySpan) -> void:
        if not self.is_name_type[span.type_index] or span.end - span.start > MAX_REPEATED_LENGTH:
            return
        table = address(self.prefixes)
        if 2 * (table[0].count + MAX_REPEATED_LENGTH) > table[0].slot_count <= 2 * MAX_PREFIX_COUNT:
            resize_id_table(table, 4 * table[0].slot_count)
        key: u64 = 0
        prefix_id: isize = 0
        for index in range(span.start, span.end):
            key, old_count = extend_key(key, text[index]), table[0].count
            prefix_id = find_id(table, key, True)
            self.name_types[prefix_id] *= prefix_id <= old_count  # a new prefix is no name
        self.name_types[prefix_id] = 1 + span.type_index
        self.is_overflowed |= not prefix_id

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def match_name(self, text: u32p, start: isize, length: isize) -> EntitySpan:
        """Return the longest name at `start` of a text of `length`, or an empty span."""
        match = EntitySpan(start, start, 0)
        key: u64 = 0
        for index in range(start, length):
            key = extend_key(key, text[index])
            if not (prefix_id := find_id(address(self.prefixes), key, False)):
                break
            if self.name_types[prefix_id]:
                match.end, match.type_index = index + 1, self.name_types[prefix_id] - 1
        return match

    @cfunc
    @nogil
    @exceptval(check=False)
    def start_line(self, source: pointer[MaskingInput], start: isize) -> isize:
        """Add the names of the line that has the character `start`, and return its end."""
        text, entity = source[0].text, source[0].entities
        line_feed = find_code_point(text + start, LF, source[0].length - start)
        line_end: isize = line_feed - text if line_feed else source[0].length
        while entity < source[0].entities_end and entity[0].start < line_end:
            self.add_name(text, entity[0])
            entity += 1
        return line_end

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def find_mask(self, source: pointer[MaskingInput], start: isize) -> EntitySpan:
        """Consume the entities at `start`, and return the longest of them and of the names."""
        mask = EntitySpan(start, start, 0)
        while source[0].entities < source[0].entities_end and source[0].entities[0].start == start:
            if source[0].entities[0].end > mask.end:
                mask = source[0].entities[0]
            source[0].entities += 1
        if self.prefixes.count:
            name = self.match_name(source[0].text, start, source[0].length)
            if name.end > mask.end:
                mask = name
        return mask

    @cfunc
    @nogil
    @exceptval(check=False)
    def list_edits(self, source: pointer[MaskingInput], edits: pointer[EntitySpan]) -> isize:
        """Fill `edits` with the bytes that each placeholder replaces, and return their count.

        `edits[-1]` gets the bytes of a mask that continues from the previous call.
        """
        edit, masked_end = edits - 1, self.masked_end
        index: isize = -1
        line_end: isize = -1
        for k in range(source[0].range_count):
            offset, range_end = source[0].ranges[2 * k], source[0].ranges[2 * k + 1]
            index += 1
            while offset < range_end:
                if index > line_end:
                    if line_end >= 0:
                        clear_id_table(address(self.prefixes))
                    line_end = self.start_line(source, index)
                mask = self.find_mask(source, index)
                if mask.end > index >= masked_end:
                    edit += 1
                    edit[0].start, edit[0].type_index = offset, mask.type_index
                masked_end = max(masked_end, mask.end)
                offset += get_source_size(source[0].data + offset, self.is_json)
                if index < masked_end:
                    edit[0].end = offset
                index += 1
        if line_end < source[0].length:
            clear_id_table(address(self.prefixes))
        self.masked_end = max(masked_end - index, 0)
        return edit + 1 - edits

    @cfunc
    def apply_edits(self, data: bytes, edits: pointer[EntitySpan], count: isize) -> bytearray:
        size: isize = len(data) - edits[-1].end
        for k in range(count):
            size += len(self.placeholders[edits[k].type_index]) - (edits[k].end - edits[k].start)
        output_buffer = bytearray(size)
        source, output = get_buffer_pointer(data), get_buffer_pointer(output_buffer)
        for k in range(count):
            placeholder: bytes = self.placeholders[edits[k].type_index]
            size = edits[k].start - edits[k - 1].end
            memcpy(output, source + edits[k - 1].end, size)
            memcpy(output + size, cast(cython.p_char, placeholder), len(placeholder))
            output += size + len(placeholder)
        memcpy(output, source + edits[count - 1].end, len(data) - edits[count - 1].end)
        return output_buffer

    @cfunc
    def check_overflow(self) -> None:
        if self.is_overflowed:
            cause = f"the distinct names of a line have over {MAX_PREFIX_COUNT} characters"
            raise LineError(0, f"{cause}; break it into shorter lines")

    def add_names(self, text: bytes, spans: bytearray) -> None:
        """Register the names in one part of a long line, before any of its parts is masked."""
        source = bind_input(b"", array("l"), text, spans)
        self.start_line(address(source), 0)
        self.check_overflow()

    def mask_ranges(
        self, data: bytes, ranges: list[int], text: bytes, spans: bytearray
    ) -> bytearray:
        """Return `data` with the entities in its `ranges` replaced; each is a start and an end.

        `text` has the characters of the ranges, with one separator between two ranges. It may
        continue after the last range.
        """
        offsets = array("l", ranges)
        source = bind_input(data, offsets, text, spans)
        edit_buffer = allocate_zeros(cython.sizeof(EntitySpan) * (source.length + 1), dense=False)
        edits = cast(pointer[EntitySpan], get_buffer_pointer(edit_buffer)) + 1
        with nogil:
            count = self.list_edits(address(source), edits)
        self.check_overflow()
        return self.apply_edits(data, edits, count)
