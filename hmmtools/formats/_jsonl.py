# build: optimize glue
"""Extracts the string values of selected keys from JSON Lines, and replaces them in place.

It calls the scanner of the json module on one member at a time, so that the offset of each value is
known. The bytes are decoded as Latin-1, so that string indices are byte offsets. A selected string,
which is most of a record, is unescaped directly from the bytes.

A key is also a path of member names with dots between them. An array on the path stands for each of
its elements. If a record has a top-level member whose name is the whole key, the path is not used.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import cython
from cython import address, bint, cast, cclass, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.cpython.unicode import PyUnicode_FromKindAndData
from cython.cimports.hmmtools.native.types import (
    copy_bytes, get_buffer_pointer, i32, isize, u32, u8, u8p, u8s,
)  # fmt: skip
from cython.cimports.hmmtools.native.unicode import ASCII_SPACE, CR, LF, LF_PLACEHOLDER, TAB
from cython.cimports.libc.string import memchr, memcmp, memcpy

from hmmtools.errors import LineError

NOT_OBJECT_MESSAGE = "not a JSON object; give one whole record on each line"
MAX_DEPTH = declare(isize, 200)  # of nested arrays and objects on a selected path
QUOTE = declare(u8, ord('"'))
BACKSLASH = declare(u8, ord("\\"))
HEX_DIGITS = declare(u8p, cast(u8p, b"0123456789abcdef"))
# By byte: the value of a hexadecimal digit, or 255.
HEX_VALUES = declare(u8s[256], ["0123456789abcdef".find(chr(n).lower()) & 255 for n in range(256)])
# By byte: the character that it stands for after a backslash, or 0.
SHORT_ESCAPES = declare(u8s[256], [b'"\\/\b\f\n\r\t\0'[b'"\\/bfnrt'.find(n)] for n in range(256)])


@cfunc
@inline
@nogil
@exceptval(check=False)
def skip_whitespace(data: u8p, index: isize) -> isize:
    while data[index] in (ASCII_SPACE, TAB, CR):
        index += 1
    return index


@cfunc
@nogil
@exceptval(check=False)
def write_escaped(output: u8p, text: u8p, size: isize) -> u8p:
    """Write UTF-8 `text` with JSON string escapes, and return the end of the output."""
    for i in range(size):
        byte = output[0] = LF if text[i] == LF_PLACEHOLDER else text[i]
        output += 1
        if byte < ASCII_SPACE:
            memcpy(output - 1, b"\\u00", 4)
            output[3], output[4] = HEX_DIGITS[byte >> 4], HEX_DIGITS[byte & 15]
            output += 5
        elif byte in (QUOTE, BACKSLASH):
            output[-1], output[0] = BACKSLASH, byte
            output += 1
    return output


@cfunc
@inline
@nogil
@exceptval(check=False)
def count_escapes(text: u8p, size: isize) -> isize:
    """Count the bytes that need an escape, in blocks whose 8-bit counter can be vectorized."""
    total: isize = 0
    start: isize
    for start in range(0, size, 240):
        count: u8 = 0
        for i in range(start, min(start + 240, size)):
            is_control: u8 = (text[i] < ASCII_SPACE) | (text[i] == LF_PLACEHOLDER)
            count += is_control | (text[i] == QUOTE) | (text[i] == BACKSLASH)
        total += count
    return total


@cfunc
@inline
@nogil
@exceptval(check=False)
def parse_code_unit(escape: u8p) -> i32:
    """Return the value of the escape \\uXXXX, or -1. It reads no further than an invalid byte."""
    if escape[0] != BACKSLASH or escape[1] != ord("u"):
        return -1
    value: i32 = 0
    for i in range(2, 6):
        if HEX_VALUES[escape[i]] > 15:
            return -1
        value = value << 4 | HEX_VALUES[escape[i]]
    return value


@cfunc
@inline
@nogil
@exceptval(check=False)
def read_escape(cursor: pointer[u8p]) -> i32:
    """Advance past an escape and return its code point; -1 if it is invalid or a lone surrogate."""
    escape = cursor[0]
    if SHORT_ESCAPES[escape[1]]:
        cursor[0] = escape + 2
        return SHORT_ESCAPES[escape[1]]
    first = parse_code_unit(escape)
    if not 0xD800 <= first < 0xE000:
        cursor[0] = escape + 6
        return first
    second = parse_code_unit(escape + 6)
    cursor[0] = escape + 12
    is_pair: bint = first < 0xDC00 <= second < 0xE000
    return 0x10000 + ((first & 0x3FF) << 10 | second & 0x3FF) if is_pair else -1


@cfunc
@inline
@nogil
@exceptval(check=False)
def write_utf8(output: u8p, code_point: u32) -> u8p:
    """Write the encoding of `code_point`, and return its end."""
    size: isize = 1 + (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000)
    for i in range(size - 1, 0, -1):
        output[i], code_point = 0x80 | code_point & 0x3F, code_point >> 6
    output[0] = code_point | (0xFF00 >> size if size > 1 else 0)
    return output + size


@cython.final
@cclass
class PathNode:
    """A node in the tree of the selected paths. All strings are UTF-8 decoded as Latin-1."""

    children: dict[str, PathNode]  # by member name
    key: str | None  # the key whose path ends here

    def __init__(self) -> None:
        self.children, self.key = {}, None

    @cfunc
    def add_path(self, names: list[str], key: str) -> None:
        node: PathNode = self
        for name in names:
            node = node.children.setdefault(name, PathNode())
        node.key = key


@cython.final
@cclass
class JsonLinesRewriter:
    """Call `extract_strings` on a block of complete lines, and then `replace_strings`."""

    keys: frozenset[str]  # UTF-8 bytes decoded as Latin-1
    dotted_keys: frozenset[str]
    root: PathNode
    overridden_keys: frozenset[str]  # the dotted keys that are top-level names in this record
    scan: Callable[[str, int], tuple[Any, int]]
    scan_string: Any
    loads: Any
    data: bytes
    record: u8p  # the current line, inside `data`
    line_text: str  # the same line, decoded as Latin-1
    line_offset: isize
    text_end: u8p  # where the next extracted string is written
    line_index: isize
    depth: isize  # the number of open arrays and objects on a selected path
    located_member: str | None
    spans = declare(list[tuple[int, int]], visibility="readonly")
    """The offsets in `data` of each string with its quotes."""
    member_spans = declare(dict[int, tuple[int, int]], visibility="readonly")
    """By line index: the offsets in the line of the value of the top-level `located_member`."""
    text = declare(bytearray, visibility="readonly")
    """The extracted strings, each followed by LF."""
    inner_lf_counts = declare(bytearray, visibility="readonly")
    """The number of LFs inside each string, as 32-bit integers."""
    line_indices = declare(list[int], visibility="readonly")
    """The line index of each string, from 0."""
    seen_keys: set[str]  # the keys that have occurred in any record

    def __init__(self, keys: list[str], located_member: str | None = None) -> None:
        self.located_member = located_member
        self.keys = frozenset([key.encode().decode("latin-1") for key in keys])
        self.dotted_keys = frozenset([key for key in self.keys if "." in key])
        self.root, self.seen_keys, self.overridden_keys = PathNode(), set(), frozenset()
        for key in self.keys:
            self.root.add_path([key], key)
            self.root.add_path(key.split("."), key)
        import json.scanner  # not at the top, since every command loads this module's library

        # Numbers are not converted, so they may have any size. The stubs mistype make_scanner.
        numbers_as_text: Any = json.JSONDecoder(parse_int=len, parse_float=len)
        self.scan = json.scanner.make_scanner(numbers_as_text)
        self.scan_string = numbers_as_text.parse_string
        self.loads = json.loads

    @cfunc
    def extract_string(self, index: isize) -> isize:
        """Append the string at `index` of the line to `text`, and return its literal's end.

        Return 0 instead if the literal is invalid or has a lone surrogate.
        """
        cursor, output = self.record + index + 1, self.text_end
        line_end, quote = self.record + len(self.line_text), self.record + index
        lf_count: u32 = 0
        while cursor[0] != QUOTE:
            if cursor[0] == BACKSLASH:
                if (code_point := read_escape(address(cursor))) < 0:
                    return 0
                output, lf_count = write_utf8(output, code_point), lf_count + (code_point == LF)
                continue
            if quote < cursor and not (
                quote := cast(u8p, memchr(cursor, QUOTE, line_end - cursor))
            ):
                return 0
            backslash = cast(u8p, memchr(cursor, BACKSLASH, quote - cursor))
            size: isize = (backslash if backslash else quote) - cursor
            if count_escapes(cursor, size):
                return 0
            memcpy(output, cursor, size)
            cursor, output = cursor + size, output + size
        output[0], self.text_end = LF, output + 1
        end: isize = cursor + 1 - self.record
        self.inner_lf_counts += copy_bytes(address(lf_count), 4)
        self.spans.append((self.line_offset + index, self.line_offset + end))
        self.line_indices.append(self.line_index)
        return end

    @cfunc
    def parse_value(self, index: isize, node: PathNode, key: str | None) -> isize:
        """Parse the value at `index` of the line, and return its end.

        `node` has the paths that continue inside the value, and `key` selects the value itself.
        """
        first_byte = self.record[index]
        end: isize
        if first_byte == ord("[") or (first_byte == ord("{") and key is None):
            self.depth += 1
            if self.depth > MAX_DEPTH:
                raise RecursionError
            if first_byte == ord("["):
                end = self.parse_array(index, node, key)
            else:
                end = self.parse_object(index, node)
            self.depth -= 1
            return end
        is_selected_string: bint = key is not None and first_byte == QUOTE
        if is_selected_string and (end := self.extract_string(index)):
            return end
        value, end = self.scan(self.line_text, index)  # raises ValueError for an invalid literal
        if is_selected_string:
            cause = "the text has half of a surrogate pair; fix its \\u escape"
            raise LineError(self.line_index, cause)
        if key is not None and value is not None:
            name = key.encode("latin-1").decode()
            message = f"the value of {name!r} is no string; name another key"
            raise LineError(self.line_index, message)
        return end

    @cfunc
    def parse_array(self, index: isize, node: PathNode, key: str | None) -> isize:
        """Call `parse_value` on each element of the array at `index`, and return its end."""
        record = self.record
        index = skip_whitespace(record, index + 1)
        has_more: bint = record[index] != ord("]")
        while has_more:
            index = skip_whitespace(record, self.parse_value(index, node, key))
            if has_more := record[index] == ord(","):
                index = skip_whitespace(record, index + 1)
        if record[index] != ord("]"):
            raise ValueError
        return index + 1

    @cfunc
    def parse_object(self, index: isize, node: PathNode) -> isize:
        """Extract the strings that `node` selects in the object at `index`, and return its end."""
        record = self.record
        end: isize
        index = skip_whitespace(record, index + 1)
        has_more: bint = record[index] != ord("}")
        while has_more:
            if record[index] != QUOTE:
                raise ValueError
            name, end = self.scan_string(self.line_text, index + 1)
            if memchr(record + index, BACKSLASH, end - index):
                unescaped = self.loads(copy_bytes(record + index, end - index))
                name = unescaped.encode(errors="replace").decode("latin-1")
            index = skip_whitespace(record, end)
            if record[index] != ord(":"):
                raise ValueError
            index = skip_whitespace(record, index + 1)
            child: PathNode | None = node.children.get(name)
            if child is None:
                end = self.scan(self.line_text, index)[1]
            else:
                key = child.key
                if node is not self.root and key in self.overridden_keys:
                    key = None
                if key is not None:
                    self.seen_keys.add(key)
                end = self.parse_value(index, child, key)
            if node is self.root and name == self.located_member:
                self.member_spans[self.line_index] = index, end
            index = skip_whitespace(record, end)
            if has_more := record[index] == ord(","):
                index = skip_whitespace(record, index + 1)
        if record[index] != ord("}"):
            raise ValueError
        return index + 1

    @cfunc
    def parse_record(self) -> None:
        """Parse the current line, which is not blank. Raise ValueError unless it is one object."""
        index = skip_whitespace(self.record, 0)
        if self.record[index] != ord("{"):
            raise ValueError
        if self.dotted_keys:  # a top-level member may come after the path that it overrides
            names = self.scan(copy_bytes(self.record, len(self.line_text)).decode(), index)[0]
            self.overridden_keys = frozenset(
                [key for key in self.dotted_keys if key.encode("latin-1").decode() in names]
            )
        self.depth = 0
        if self.record[skip_whitespace(self.record, self.parse_object(index, self.root))] != LF:
            raise ValueError

    def extract_strings(self, data: bytes) -> None:
        """Set `text`, `inner_lf_counts` and `line_indices` from `data`, which is valid UTF-8."""
        self.data, self.spans, self.line_indices, self.member_spans = data, [], [], {}
        self.text, self.inner_lf_counts = bytearray(len(data)), bytearray()
        self.text_end = get_buffer_pointer(self.text)
        data_start, size = get_buffer_pointer(data), len(data)
        start: isize = 0
        line_index: isize = 0
        while start < size:
            end: isize = cast(u8p, memchr(data_start + start, LF, size - start)) - data_start
            while end - start >= 3 and not memcmp(data_start + start, b"\xef\xbb\xbf", 3):
                start += 3  # a verbatim source keeps its byte order marks
            try:
                if skip_whitespace(data_start, start) < end:
                    self.record, self.line_offset = data_start + start, start
                    self.line_text = PyUnicode_FromKindAndData(1, self.record, end - start)
                    self.line_index = line_index
                    self.parse_record()
            except (ValueError, StopIteration):
                raise LineError(line_index, NOT_OBJECT_MESSAGE) from None
            except RecursionError:
                raise LineError(line_index, "the record is nested too deeply; flatten it") from None
            start, line_index = end + 1, line_index + 1
        del self.text[self.text_end - get_buffer_pointer(self.text) :]
        self.inner_lf_counts += bytes(4)

    def get_missing_keys(self) -> list[str]:
        return [key.encode("latin-1").decode() for key in self.keys - self.seen_keys]

    def replace_strings(self, lines: bytearray, as_strings: bint) -> bytearray:
        """Return the block with each extracted string replaced by the next of `lines`.

        With `as_strings`, a line is escaped and quoted; otherwise it must already be JSON.
        """
        cursor, data = get_buffer_pointer(lines), get_buffer_pointer(self.data)
        stop = cursor + len(lines)
        # The LF after each line is not escaped.
        escape_count = (count_escapes(cursor, len(lines)) - len(self.spans)) * as_strings
        buffer = bytearray(len(self.data) + len(lines) + 5 * escape_count + len(self.spans))
        output = get_buffer_pointer(buffer)
        copied_size: isize = 0
        start: isize
        end: isize
        for start, end in self.spans:
            size: isize = cast(u8p, memchr(cursor, LF, stop - cursor)) - cursor
            memcpy(output, data + copied_size, start + as_strings - copied_size)
            output += start + as_strings - copied_size
            if escape_count and count_escapes(cursor, size):
                output = write_escaped(output, cursor, size)
            else:
                memcpy(output, cursor, size)
                output += size
            cursor, copied_size = cursor + size + 1, end - as_strings
        memcpy(output, data + copied_size, len(self.data) - copied_size)
        del buffer[output - get_buffer_pointer(buffer) + len(self.data) - copied_size :]
        return buffer
