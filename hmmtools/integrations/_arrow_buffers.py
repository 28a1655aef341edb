"""Converts Arrow string buffers to lines of UTF-8, and words or entities to Arrow buffers."""

import cython
from cython import bint, cast, cclass, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.hmmtools.native.types import (
    copy_bytes, count_trailing_zeros, get_buffer_pointer, i32, i32p, isize, load32, load64,
    retain_buffer, store64, u32, u32p, u64, u8p,
)  # fmt: skip
from cython.cimports.hmmtools.native.unicode import LF, get_char_size
from cython.cimports.hmmtools.ner.types import EntitySpan
from cython.cimports.libc.string import memchr, memcpy

# Neither byte occurs in UTF-8.
WORD_SEPARATOR, TAG_SEPARATOR = b"\xff", b"\xfe"
MAX_INLINE_SIZE = declare(u32, 12)  # bytes; a string view holds a string up to this size itself


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_bit_set(validity: u8p, index: isize) -> bint:
    """In Arrow, a NULL validity bitmap means that all values are valid."""
    return not validity or validity[index >> 3] >> (index & 7) & 1


@cython.final
@cclass
class StringChunk:
    """One chunk of a string column, whose buffers nanoarrow has validated."""

    owned_buffers: list[object]
    width: isize  # of an offset, in bytes; 16 for a string view
    offset: isize  # the index in the buffers of the first string
    validity: u8p
    locations: u8p  # the offsets or the string views
    data: pointer[u8p]
    indices: u8p  # into the strings, if the chunk is dictionary-encoded; otherwise NULL
    index_width: isize  # in bytes
    index_offset: isize
    index_validity: u8p

    def __init__(
        self, width: isize, offset: isize, validity: object, buffers: list[object]
    ) -> None:
        """`buffers` has the offsets or the string views, followed by the data buffers."""
        owned_buffers = self.owned_buffers = [validity, buffers]
        self.width, self.offset = width, offset
        self.locations = get_buffer_pointer(buffers[0])
        self.validity = cython.NULL if validity is None else get_buffer_pointer(validity)
        self.data = cast(pointer[u8p], retain_buffer(owned_buffers, bytearray(8 * len(buffers))))
        for i in range(1, len(buffers)):
            self.data[i - 1] = get_buffer_pointer(buffers[i])

    def set_indices(
        self, width: isize, offset: isize, validity: object, indices: object, row_count: isize
    ) -> int:
        """Make the strings a dictionary that `indices` refers to. Return its minimum length."""
        self.owned_buffers += [validity, indices]
        self.indices = get_buffer_pointer(indices)
        self.index_width, self.index_offset = width, offset
        self.index_validity = cython.NULL if validity is None else get_buffer_pointer(validity)
        max_index: u64 = 0
        for row in range(row_count):
            if is_bit_set(self.index_validity, offset + row):
                max_index = max(max_index, self.get_index(row))
        return int(max_index) + 1

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def get_index(self, row: isize) -> u64:
        """Return the index of the row's string. Arrow buffers are little-endian here."""
        if not self.indices:
            return row
        index: u64 = 0
        source = self.indices + self.index_width * (self.index_offset + row)
        memcpy(cython.address(index), source, self.index_width)
        return index

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def is_valid(self, row: isize) -> bint:
        if not is_bit_set(self.index_validity, self.index_offset + row):
            return False
        return is_bit_set(self.validity, self.offset + self.get_index(row))

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def get_size(self, row: isize) -> isize:
        if not self.is_valid(row):
            return 0
        location = self.locations + self.width * (self.offset + self.get_index(row))
        if self.width == 8:
            return load64(location + 8) - load64(location)
        return load32(location + 4) - load32(location) if self.width == 4 else load32(location)

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def get_data(self, row: isize) -> u8p:
        location = self.locations + self.width * (self.offset + self.get_index(row))
        if self.width < 16:
            return self.data[0] + (load64(location) if self.width == 8 else load32(location))
        if load32(location) <= MAX_INLINE_SIZE:
            return location + 4
        return self.data[load32(location + 8)] + load32(location + 12)

    def find_batch_end(self, row: isize, end: isize, size: isize) -> int:
        """Return the end of a batch that starts at `row` and has about `size` bytes."""
        while row < end and size > 0:
            size -= self.get_size(row) + 1
            row += 1
        return row

    def copy_rows(self, start: isize, end: isize) -> tuple[bytearray, bytearray, bytearray]:
        """Return the LF-terminated rows, a u32 count of the LFs inside each, and their validity."""
        total_size: isize = 0
        for row in range(start, end):
            total_size += self.get_size(row) + 1
        text = bytearray(total_size)
        count_buffer = bytearray(4 * (end - start + 1))
        validity_buffer = bytearray(end - start + 7 >> 3)
        output = get_buffer_pointer(text)
        inner_lf_counts = cast(u32p, get_buffer_pointer(count_buffer))
        validity = get_buffer_pointer(validity_buffer)
        with nogil:
            for i in range(end - start):
                validity[i >> 3] |= self.is_valid(start + i) << (i & 7)
                if size := self.get_size(start + i):
                    memcpy(output, self.get_data(start + i), size)
                line_feed = cast(u8p, memchr(output, LF, size))
                while line_feed:
                    inner_lf_counts[i] += 1
                    line_feed = cast(u8p, memchr(line_feed + 1, LF, output + size - line_feed - 1))
                output[size] = LF
                output += size + 1
        return text, count_buffer, validity_buffer


def decode_strings(offsets: bytearray, data: bytearray, start: isize, stop: isize) -> list[str]:
    """Return the values from `start` to `stop` of an Arrow string array."""
    bounds = cast(i32p, get_buffer_pointer(offsets))
    text = cast(cython.p_char, get_buffer_pointer(data))
    return [text[bounds[i] : bounds[i + 1]].decode("utf-8") for i in range(start, stop)]


@cfunc
@inline
@nogil
@exceptval(check=False)
def find_separator(source: u8p) -> isize:
    """Return the index of the first LF or separator in the 8 bytes at `source`, or 8 if none."""
    block, ones = load64(source), cast(u64, 0x0101010101010101)
    # These have a zero byte where `block` has 0xFE or 0xFF, and where it has an LF.
    separators, line_feeds = ~(block | ones), block ^ ones * LF
    matches = ((separators - ones) & ~separators | (line_feeds - ones) & ~line_feeds) & ones * 128
    return count_trailing_zeros(matches) >> 3 if matches else 8


@cfunc
@inline
@nogil
@exceptval(check=False)
def copy_until_separator(cursor: pointer[u8p], output: u8p) -> i32:
    """Copy up to the next LF or separator, advance `cursor` past it, and return the size copied.

    Both buffers need 8 bytes of padding.
    """
    source = cursor[0]
    size: isize = 0
    while True:
        store64(output + size, load64(source + size))
        index = find_separator(source + size)
        size += index
        if index < 8:
            cursor[0] = source + size + 1
            return size


def parse_lines(lines: bytearray, row_count: isize, is_joined: bint) -> tuple[bytearray, ...]:
    """Return the row offsets, the word offsets and data, and the tag offsets and data.

    With `is_joined`, each row is a single string. Padding is appended to `lines`.
    """
    size: isize = len(lines)
    has_tags: bint = TAG_SEPARATOR in lines
    max_word_count = row_count + (0 if is_joined else size // 2)
    lines += bytes(8)
    row_buffer = bytearray(4 * (row_count + 1))
    word_buffer = bytearray(4 * (max_word_count + 1))
    word_data = bytearray(size + 8)
    tag_buffer = bytearray(4 * (max_word_count + 1) * has_tags + 4)
    tag_data = bytearray(size * has_tags + 8)
    row_offsets = cast(i32p, get_buffer_pointer(row_buffer))
    word_offsets = cast(i32p, get_buffer_pointer(word_buffer))
    tag_offsets = cast(i32p, get_buffer_pointer(tag_buffer))
    words, tags = get_buffer_pointer(word_data), get_buffer_pointer(tag_data)
    cursor = get_buffer_pointer(lines)
    word_count: i32 = 0
    word_size: i32 = 0
    tag_size: i32 = 0
    with nogil:
        for row in range(row_count):
            has_more: bint = is_joined or cursor[0] != LF
            cursor += not has_more
            while has_more:
                word_size += copy_until_separator(cython.address(cursor), words + word_size)
                word_count += 1
                word_offsets[word_count] = word_size
                if cursor[-1] == 0xFE:  # TAG_SEPARATOR
                    tag_size += copy_until_separator(cython.address(cursor), tags + tag_size)
                    tag_offsets[word_count] = tag_size
                has_more = cursor[-1] != LF
            row_offsets[row + 1] = word_count
    del word_buffer[4 * (word_count + 1) :], word_data[word_size:]
    del tag_buffer[4 * (word_count + 1) :], tag_data[tag_size:]
    return row_buffer, word_buffer, word_data, tag_buffer, tag_data


def build_entity_buffers(
    text: bytes,
    inner_lf_counts: bytearray,
    row_count: isize,
    spans: bytearray,
    type_names: list[bytes],
) -> tuple[
    bytearray, tuple[bytearray, bytearray], bytearray, bytearray, tuple[bytearray, bytearray]
]:
    """Return the row offsets, and the texts, starts, ends and types of the entities in `spans`.

    `text` and `inner_lf_counts` are those of `StringChunk.copy_rows`.
    """
    entities = cast(pointer[EntitySpan], get_buffer_pointer(spans))
    count: isize = len(spans) // cython.sizeof(EntitySpan)
    row_buffer, text_data, type_data = bytearray(4 * row_count + 4), bytearray(), bytearray()
    text_buffer, type_buffer = bytearray(4 * count + 4), bytearray(4 * count + 4)
    start_buffer, end_buffer = bytearray(4 * count), bytearray(4 * count)
    row_offsets = cast(i32p, get_buffer_pointer(row_buffer))
    text_offsets = cast(i32p, get_buffer_pointer(text_buffer))
    type_offsets = cast(i32p, get_buffer_pointer(type_buffer))
    starts = cast(i32p, get_buffer_pointer(start_buffer))
    ends = cast(i32p, get_buffer_pointer(end_buffer))
    lf_counts, cursor = cast(u32p, get_buffer_pointer(inner_lf_counts)), get_buffer_pointer(text)
    index: isize = 0  # of the character at `cursor`
    k: isize = 0
    for row in range(row_count):
        row_start = index
        remaining_lf_count: isize = lf_counts[row] + 1
        while remaining_lf_count:
            if k == count or index < entities[k].start:
                remaining_lf_count -= cursor[0] == LF
                cursor, index = cursor + get_char_size(cursor[0]), index + 1
                continue
            starts[k], ends[k] = index - row_start, entities[k].end - row_start
            entity_text = cursor
            while index < entities[k].end:
                cursor, index = cursor + get_char_size(cursor[0]), index + 1
            text_data += copy_bytes(entity_text, cursor - entity_text)
            type_data += type_names[entities[k].type_index]
            k += 1
            text_offsets[k], type_offsets[k] = len(text_data), len(type_data)
        row_offsets[row + 1] = k
    return row_buffer, (text_buffer, text_data), start_buffer, end_buffer, (type_buffer, type_data)
