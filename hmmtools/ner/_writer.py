"""Finds the entities in blocks of UTF-8, and writes them as JSON Lines, BIO columns or spans."""

from __future__ import annotations

from array import array
from collections.abc import Callable
from itertools import accumulate
from typing import IO, TYPE_CHECKING

import cython
from cython import (
    address, bint, cast, cclass, cfunc, declare, exceptval, inline, nogil, pointer, void,
)  # fmt: skip
from cython.cimports.cpython.unicode import PyUnicode_Substring
from cython.cimports.hmmtools.decoder.types import CONTROL, TEXT_START, Token
from cython.cimports.hmmtools.io._utf8 import write_number
from cython.cimports.hmmtools.native.types import (
    get_buffer_pointer, isize, retain_buffer, u32p, u8p,
)  # fmt: skip
from cython.cimports.hmmtools.native.unicode import ASCII_SPACE, CR, TAB
from cython.cimports.hmmtools.ner._patterns import init_matcher, list_entities
from cython.cimports.hmmtools.ner.types import EntitySpan, PatternMatcher
from cython.cimports.hmmtools.segmentation._pipeline import segment_next_chunk
from cython.cimports.hmmtools.segmentation._rendering import (
    write_json_text, write_probability, write_text,
)  # fmt: skip
from cython.cimports.hmmtools.segmentation.types import (
    BUFFER_LENGTH, LIST_CONTROLS, LIST_TOKENS, DecodeBuffer,
)  # fmt: skip
from cython.cimports.libc.string import memcpy

from hmmtools.native.memory import allocate_zeros
from hmmtools.segmentation._workspace import Workspace

if TYPE_CHECKING:
    from hmmtools.ner.entity_types import TypeSelection

FLUSH_SIZE = declare(isize, 1 << 19)  # bytes of output, or of one line's entities, to gather
JSON_RECORD = declare(cython.int, 0)
JSON_ARRAY = declare(cython.int, 1)  # the entities alone
BIO_COLUMNS = declare(cython.int, 2)
SPANS = declare(cython.int, 3)  # offsets count from the first character that was not final
FORMATS = {
    "json": JSON_RECORD, "array": JSON_ARRAY, "bio": BIO_COLUMNS, "spans": SPANS, "masks": SPANS,
}  # fmt: skip


@cfunc
@inline
@nogil
@exceptval(check=False)
def write_bytes(output: u8p, data: cython.p_const_void, size: isize) -> u8p:
    memcpy(output, data, size)
    return output + size


@cfunc
@inline
def get_optional_pointer(data: bytes | None) -> u8p:
    return cython.NULL if data is None else get_buffer_pointer(data)


@cython.final
@cclass
class EntityWriter:
    """The state of one thread.

    A JSON record has its text first, so the entities of the current line wait in `pending`. Those
    of a very long line go on to a temporary file, so that memory stays constant.
    """

    owned_buffers: list[object]
    buffer: pointer[DecodeBuffer]
    matcher: PatternMatcher
    output_format: cython.int
    confidence: bint
    types_by_tag: list[str]
    type_names: u8p
    name_offsets: u32p  # by tag
    output_buffer: memoryview
    output: u8p
    pending_buffer: memoryview
    pending_start: u8p
    pending: u8p
    create_spool: Callable[[], IO[bytes]]
    spool: IO[bytes] | None
    is_spooling: bint
    spool_destination: u8p  # where in the output the spool belongs, once its line has ended
    is_line_open: bint
    has_entities: bint
    line_start: isize  # the index in the buffer of the line's first character; may be negative
    written_end: isize  # the index up to which the buffer's text has been written

    def __init__(
        self,
        workspace: Workspace,
        selection: TypeSelection,
        type_names: list[bytes],
        output_format: str,
        confidence: bint,
        create_spool: Callable[[], IO[bytes]],
    ) -> None:
        """`workspace` has its tagger. `type_names` has, by tag, the name as it is to be written."""
        owned: list[object] = [workspace]
        workspace.set_output_flags(LIST_CONTROLS | LIST_TOKENS | workspace.get_tagging_flags())
        self.owned_buffers = owned
        self.buffer = cast(pointer[DecodeBuffer], get_buffer_pointer(workspace.buffer))
        init_matcher(address(self.matcher), selection, owned)
        self.output_format, self.confidence = FORMATS[output_format], confidence
        self.types_by_tag = selection.types_by_tag
        self.type_names = cast(u8p, retain_buffer(owned, b"".join(type_names)))
        offsets = array("I", accumulate(map(len, type_names), initial=0))
        self.name_offsets = cast(u32p, retain_buffer(owned, offsets))
        max_output_size = BUFFER_LENGTH * (96 + max(map(len, type_names)))
        self.output_buffer = allocate_zeros(2 * FLUSH_SIZE + max_output_size, dense=False)
        self.pending_buffer = allocate_zeros(FLUSH_SIZE + max_output_size, dense=False)
        self.pending = self.pending_start = get_buffer_pointer(self.pending_buffer)
        self.create_spool = create_spool
        self.line_start = self.written_end = TEXT_START

    @cfunc
    @nogil
    @exceptval(check=False)
    def write_type_name(self, output: u8p, tag: isize) -> u8p:
        offsets = self.name_offsets + tag
        return write_bytes(output, self.type_names + offsets[0], offsets[1] - offsets[0])

    @cfunc
    @nogil
    @exceptval(check=False)
    def write_bio_rows(self, end: isize, entity: pointer[Token]) -> void:
        """Write the characters up to `end` as part of `entity`, or as O if that is null."""
        source, output = self.buffer[0].text.source, self.output
        for index in range(self.written_end, end):
            if TAB <= source[index] <= CR:
                output[0] = ASCII_SPACE
                output += 1
            else:
                output = write_text(output, source, index, index + 1)
            if not entity:
                output = write_bytes(output, b"\tO\n", 3)
                continue
            output = write_bytes(output, b"\tB-" if index == entity[0].start else b"\tI-", 3)
            output = self.write_type_name(output, entity[0].tag)
            if self.confidence:
                output = write_probability(write_bytes(output, b"\t", 1), entity[0].probability)
            output = write_bytes(output, b"\n", 1)
        self.output, self.written_end = output, end

    @cfunc
    @nogil
    @exceptval(check=False)
    def write_text_to(self, end: isize) -> void:
        if self.output_format == BIO_COLUMNS:
            self.write_bio_rows(end, cython.NULL)
        elif self.output_format == JSON_RECORD:
            if not self.is_line_open:
                self.output, self.is_line_open = write_bytes(self.output, b'{"text": "', 10), True
            source = self.buffer[0].text.source
            self.output = write_json_text(self.output, source, self.written_end, end)
        self.written_end = end

    @cfunc
    @nogil
    @exceptval(check=False)
    def write_entity(self, entity: pointer[Token]) -> void:
        if self.output_format == BIO_COLUMNS:
            self.write_bio_rows(entity[0].start, cython.NULL)
            self.write_bio_rows(entity[0].stop, entity)
            return
        if self.output_format == SPANS:
            span = cast(pointer[EntitySpan], self.output)
            span[0].start = entity[0].start - self.line_start
            span[0].end = entity[0].stop - self.line_start
            self.output = self.write_type_name(
                cast(u8p, address(span[0].type_index)), entity[0].tag
            )
            return
        output = write_bytes(self.pending, b", ", 2 * self.has_entities)
        output = write_number(write_bytes(output, b"[", 1), entity[0].start - self.line_start)
        output = write_number(write_bytes(output, b", ", 2), entity[0].stop - self.line_start)
        output = self.write_type_name(write_bytes(output, b", ", 2), entity[0].tag)
        if self.confidence:
            output = write_probability(write_bytes(output, b", ", 2), entity[0].probability)
        self.pending, self.has_entities = write_bytes(output, b"]", 1), True

    @cfunc
    @nogil
    @exceptval(check=False)
    def end_line(self, index: isize) -> void:
        """Write the rest of the line whose LF is at `index`."""
        self.write_text_to(index)
        output = self.output
        is_record: bint = self.output_format == JSON_RECORD
        if self.output_format != BIO_COLUMNS:
            output = write_bytes(write_bytes(output, b'", "entities": ', 15 * is_record), b"[", 1)
            if self.is_spooling:
                self.spool_destination, self.is_spooling = output, False
            output = write_bytes(output, self.pending_start, self.pending - self.pending_start)
            output = write_bytes(output, b"]}", 1 + is_record)
        self.output, self.pending = write_bytes(output, b"\n", 1), self.pending_start
        self.written_end = self.line_start = index + 1
        self.is_line_open = self.has_entities = False

    @cfunc
    @nogil
    @exceptval(check=False)
    def write_buffer(self) -> void:
        list_entities(address(self.matcher), self.buffer)
        for k in range(self.matcher.entity_count):
            token = self.matcher.entities + k
            if not token[0].flags & CONTROL:
                self.write_entity(token)
            elif self.output_format != SPANS:
                self.end_line(token[0].start)
        end = self.buffer[0].source_end
        if self.written_end < end:
            self.write_text_to(end)
        self.line_start -= end - TEXT_START  # the buffer will shift
        self.written_end -= end - TEXT_START

    @cfunc
    @nogil
    @exceptval(check=False)
    def needs_flush(self, output_start: u8p) -> bint:
        size: isize = max(self.output - output_start, self.pending - self.pending_start)
        return size >= FLUSH_SIZE or self.spool_destination != cython.NULL

    @cfunc
    def flush_output(self, write: Callable[[memoryview], object]) -> None:
        """Write the output, with the spool of a finished line. Spool `pending` if it is full."""
        start = get_buffer_pointer(self.output_buffer)
        written_size: isize = 0
        if self.spool_destination and self.spool is not None:
            written_size = self.spool_destination - start
            write(self.output_buffer[:written_size])
            with self.spool:
                self.spool.seek(0)
                while chunk := self.spool.read(FLUSH_SIZE):
                    write(memoryview(chunk))
            self.spool, self.spool_destination = None, cython.NULL
        write(self.output_buffer[written_size : self.output - start])
        if self.pending - self.pending_start >= FLUSH_SIZE:
            self.spool = self.spool or self.create_spool()
            self.spool.write(self.pending_buffer[: self.pending - self.pending_start])
            self.pending, self.is_spooling = self.pending_start, True

    def process_text(
        self,
        data: bytes,
        write: Callable[[memoryview], object],
        keep_constraints: bytes | None = None,
    ) -> int:
        """Take more valid UTF-8, and write the output that is final.

        With the format of spans, return the number of characters that have become final.
        """
        source, output_start = get_buffer_pointer(data), get_buffer_pointer(self.output_buffer)
        source_end, constraints = source + len(data), get_optional_pointer(keep_constraints)
        if self.output_format == SPANS:
            self.line_start = TEXT_START
        has_more: bint = True
        while has_more:
            self.output = output_start
            with nogil:
                while has_more and not self.needs_flush(output_start):
                    has_more = segment_next_chunk(
                        self.buffer, address(source), source_end, address(constraints), False
                    )
                    if has_more:
                        self.write_buffer()
            self.flush_output(write)
        return TEXT_START - self.line_start

    def find_entities(
        self, text: object, data: bytes, keep_constraints: bytes | None
    ) -> list[tuple[str, int, int, str]]:
        """Return the entities of the str `text`. `data` is its valid UTF-8, with an LF after it."""
        source = get_buffer_pointer(data)
        source_end, constraints = source + len(data), get_optional_pointer(keep_constraints)
        entities: list[tuple[str, int, int, str]] = []
        origin: isize = -TEXT_START  # the offset in `text` of the buffer's index 0
        while source < source_end:
            with nogil:
                segment_next_chunk(
                    self.buffer, address(source), source_end, address(constraints), False
                )
                list_entities(address(self.matcher), self.buffer)
            for k in range(self.matcher.entity_count):
                token = self.matcher.entities[k]
                if not token.flags & CONTROL:
                    start, end = origin + token.start, origin + token.stop
                    entity_text = PyUnicode_Substring(cast(str, text), start, end)
                    entities.append((entity_text, start, end, self.types_by_tag[token.tag]))
            origin += self.buffer[0].source_end - TEXT_START
        return entities
