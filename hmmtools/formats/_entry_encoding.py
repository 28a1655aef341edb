"""Packs word list entries for a lexicon: a byte for the entry type, the text, and LF.

An entry with a part-of-speech tag has a TAB and the tag before the LF.
"""

from collections.abc import Callable

from cython import address, cast, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.hmmtools.formats.entry_types import (
    FORBIDDEN_ENTRY, MAX_ENTRY_LENGTH, SPLIT_ENTRY, STOP_ENTRY, WORD_ENTRY,
)  # fmt: skip
from cython.cimports.hmmtools.native.types import copy_bytes, get_buffer_pointer, isize, u8, u8p
from cython.cimports.hmmtools.native.unicode import ASCII_SPACE, LF, TAB
from cython.cimports.libc.string import memchr, memcpy

from hmmtools.errors import LineError

ENTRY_TYPES = {
    "entry": WORD_ENTRY,
    "split": SPLIT_ENTRY,
    "forbidden": FORBIDDEN_ENTRY,
    "stop": STOP_ENTRY,
}
MAX_TAG_LENGTH = declare(isize, 31)  # characters


def pack_entry(phrase: str, entry_type: str, tag: str = "") -> bytes:
    """Return a packed entry, or b"" for an empty `phrase`. `entry_type` is a key of ENTRY_TYPES."""
    phrase = phrase.replace("\ufeff", "")
    if len(phrase) > MAX_ENTRY_LENGTH:
        raise LineError(0, f"over {MAX_ENTRY_LENGTH} characters; give one entry a line")
    if tag and (tag.split() != [tag] or len(tag) > MAX_TAG_LENGTH or "," in tag):
        hint = f"use up to {MAX_TAG_LENGTH} characters, with no space or comma"
        raise LineError(0, f"{tag!r:.40} is not a tag; {hint}")
    line = f"{phrase}\t{tag}\n" if tag and entry_type == "entry" else f"{phrase}\n"
    return bytes([ENTRY_TYPES[entry_type]]) + line.encode() if phrase else b""


def pack_tag(word: str, tag: str) -> bytes:
    """Pack a tag with the entry type 0, which does not affect segmentation."""
    return f"\0{word}\t{tag}\n".encode()


@cfunc
@inline
@nogil
@exceptval(check=False)
def skip_field(cursor: u8p, separator: u8, min_first: u8, min_byte: u8, max_byte: u8) -> u8p:
    """Skip `separator` and bytes from `min_byte` to `max_byte`, if the first is >= `min_first`."""
    if cursor[0] == separator and min_first <= cursor[1] <= max_byte:
        cursor += 1
        while min_byte <= cursor[0] <= max_byte:
            cursor += 1
    return cursor


@cfunc
@nogil
@exceptval(check=False)
def match_simple_line(line: u8p, tag_separator: pointer[u8p]) -> isize:
    """Return the word's size in bytes for `Han [count above 0] [lower-case tag]`, or else 0.

    The separators are all spaces or all TABs. `tag_separator` is set to the one before the tag,
    or to the end of the line.
    """
    size: isize = 0
    while 0xE5 <= line[size] <= 0xE9 or (line[size] == 0xE4 and line[size + 1] >= 0xB8):
        size += 3
    separator: u8 = TAB if line[size] == TAB else ASCII_SPACE
    cursor = tag_separator[0] = skip_field(line + size, separator, ord("1"), ord("0"), ord("9"))
    cursor = skip_field(cursor, separator, ord("a"), ord("a"), ord("z"))
    if size > MAX_ENTRY_LENGTH or cursor - tag_separator[0] > MAX_TAG_LENGTH:
        return 0
    return size if cursor[0] == LF else 0


def pack_lines(
    lines: bytes,
    entry_type: u8,
    pack_line: Callable[[str], bytes],
    known_tags: frozenset[bytes] = frozenset(),
) -> bytes:
    """Pack each line with `pack_line`, or directly if it is simple and `entry_type` is not 0.

    In a simple line (see `match_simple_line`), a tag either follows a count or is in `known_tags`.
    """
    tag_capacity = 0 if entry_type else 4 * (MAX_TAG_LENGTH + 1) * lines.count(b"\n")
    buffer = bytearray(2 * len(lines) + 2 + tag_capacity)
    cursor, output = get_buffer_pointer(lines), get_buffer_pointer(buffer)
    end = cursor + len(lines)
    line_index: isize = 0
    while cursor < end:
        line_end = cast(u8p, memchr(cursor, LF, end - cursor))
        tag_separator = line_end
        word_size = match_simple_line(cursor, address(tag_separator)) if entry_type else 0
        tag_size: isize = line_end - tag_separator - 1
        if word_size and tag_size > 0 and tag_separator == cursor + word_size:
            if copy_bytes(tag_separator + 1, tag_size) not in known_tags:
                word_size = 0
        if word_size:
            output[0] = entry_type
            memcpy(output + 1, cursor, word_size)
            output += word_size + 1
            if entry_type == WORD_ENTRY and tag_size > 0:
                output[0] = TAB
                memcpy(output + 1, tag_separator + 1, tag_size)
                output += tag_size + 1
            output[0] = LF
            output += 1
        else:
            try:
                packed = pack_line(copy_bytes(cursor, line_end - cursor).decode())
            except LineError as error:
                raise LineError(line_index, str(error)) from None
            memcpy(output, get_buffer_pointer(packed), len(packed))
            output += len(packed)
        cursor = line_end + 1
        line_index += 1
    return copy_bytes(get_buffer_pointer(buffer), output - get_buffer_pointer(buffer))
