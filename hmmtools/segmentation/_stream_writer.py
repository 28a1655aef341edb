"""Segments blocks of UTF-8 and writes the formatted result."""

from __future__ import annotations

from array import array
from collections.abc import Buffer, Callable
from itertools import accumulate
from typing import TYPE_CHECKING

import cython
from cython import address, bint, cast, cclass, cfunc, declare, exceptval, nogil, pointer
from cython.cimports.hmmtools.native.types import (
    get_buffer_pointer, isize, retain_buffer, u32p, u8p,
)  # fmt: skip
from cython.cimports.hmmtools.native.unicode import LF_PLACEHOLDER
from cython.cimports.hmmtools.segmentation._pipeline import segment_next_chunk
from cython.cimports.hmmtools.segmentation._rendering import render_output, start_output
from cython.cimports.hmmtools.segmentation.output_types import (
    JSON_FORMAT, TAGS_FORMAT, WORDS_FORMAT, WriterState,
)  # fmt: skip
from cython.cimports.hmmtools.segmentation.types import (
    BM25, BUFFER_LENGTH, CONFIDENCE, LIST_CONTROLS, LIST_TOKENS, SEARCH, DecodeBuffer,
)  # fmt: skip

from hmmtools.errors import LineError, format_parameter
from hmmtools.segmentation._workspace import Workspace
from hmmtools.native.memory import allocate_zeros

if TYPE_CHECKING:
    from hmmtools.segmentation.tagger_config import TaggerConfig

FORMATS = {"words": WORDS_FORMAT, "tags": TAGS_FORMAT, "json": JSON_FORMAT}
LF_IN_ROW = bytes([LF_PLACEHOLDER])

FLUSH_SIZE = declare(isize, 1 << 19)  # bytes of output to accumulate before a write
MAX_LABELED_LENGTH = declare(isize, 1000000)  # characters in a word with BMES labels


@cython.final
@cclass
class StreamWriter:
    """The state with which one thread converts a stream of text to output."""

    owned_buffers: list[object]
    workspace: Workspace
    buffer: pointer[DecodeBuffer]
    state: WriterState
    output: memoryview
    row_lf_counts: Buffer  # retained, because `state.inner_lf_counts` points into it

    def __init__(
        self,
        workspace: Workspace,
        output_format: str,
        delimiter: bytes,
        fields: list[int],
        search: bint,
        confidence: bint,
    ) -> None:
        """`fields` has the ascending, 1-based columns to segment; empty for whole lines."""
        self.owned_buffers, self.workspace = [], workspace
        self.buffer = cast(pointer[DecodeBuffer], get_buffer_pointer(workspace.buffer))
        needs_tokens: bint = output_format != "words" or len(fields) > 0
        workspace.set_output_flags(
            LIST_CONTROLS | LIST_TOKENS * needs_tokens | SEARCH * search | CONFIDENCE * confidence
        )
        self.state.format, self.state.confidence = FORMATS[output_format], confidence
        self.state.delimiter = cast(u8p, retain_buffer(self.owned_buffers, delimiter + bytes(16)))
        self.state.delimiter_size = len(delimiter)
        if fields:
            columns = array("I", [*fields, 0])
            self.state.fields = cast(u32p, retain_buffer(self.owned_buffers, columns))
        start_output(address(self.state))
        # The most bytes that one buffer or one word can add after FLUSH_SIZE is reached.
        max_increment = BUFFER_LENGTH * (8 + len(delimiter)) + MAX_LABELED_LENGTH
        self.output = allocate_zeros(FLUSH_SIZE + max_increment + 2 * BUFFER_LENGTH, dense=False)

    def set_tagger(self, tagger_config: TaggerConfig, labels: list[bytes]) -> None:
        """Enable tagging. Unless `labels` is empty, write `labels[tag]` after each word."""
        self.workspace.set_tagger(tagger_config)
        self.workspace.set_output_flags(
            self.buffer[0].output_flags | LIST_TOKENS | self.workspace.get_tagging_flags()
        )
        if labels:
            padded_labels = b"".join(labels) + bytes(16)
            self.state.labels = cast(u8p, retain_buffer(self.owned_buffers, padded_labels))
            starts = array("I", accumulate(map(len, labels), initial=0))
            self.state.label_starts = cast(u32p, retain_buffer(self.owned_buffers, starts))

    def enable_bm25(self) -> None:
        """Write the tokens for BM25 instead of words. The configuration must fold its output."""
        self.workspace.set_output_flags(self.buffer[0].output_flags | BM25)

    def set_row_lf_counts(self, lf_counts: Buffer) -> None:
        """Treat the next input as rows, each of which gives one line of output.

        `lf_counts` has the number of LFs inside each row, as 32-bit integers. It is modified.
        """
        self.row_lf_counts = lf_counts
        self.state.inner_lf_counts = cast(u32p, get_buffer_pointer(lf_counts))

    @cfunc
    @nogil
    @exceptval(check=False)
    def is_word_too_long(self) -> bint:
        return self.state.format == TAGS_FORMAT and self.state.word_length > MAX_LABELED_LENGTH

    def segment_block(
        self,
        data: bytes | bytearray | memoryview,
        constraints: bytes | None,
        keep_invalid: bint,
        write: Callable[[memoryview], object],
    ) -> int:
        """Segment `data` and pass the final output to `write`.

        `constraints`, if given, has a byte for the boundary before each character. Return the
        offset of an invalid byte, unless `keep_invalid` is set; otherwise -1.
        """
        cursor, output_start = get_buffer_pointer(data), get_buffer_pointer(self.output)
        stop = cursor + len(data)
        next_constraint: u8p = cython.NULL
        if constraints is not None:
            next_constraint = get_buffer_pointer(constraints)
        buffer, state = self.buffer, address(self.state)
        output_limit = output_start + FLUSH_SIZE
        has_more: bint = True
        while has_more:
            output = output_start
            with nogil:
                while has_more and output < output_limit and not self.is_word_too_long():
                    if state[0].next_token:  # the output was full before the end of the buffer
                        output = render_output(state, buffer, output, output_limit)
                    elif has_more := segment_next_chunk(
                        buffer, address(cursor), stop, address(next_constraint), keep_invalid
                    ):
                        output = render_output(state, buffer, output, output_limit)
            if self.is_word_too_long():
                remedy = format_parameter("format", "words")
                message = f"a word of over {MAX_LABELED_LENGTH} characters; use {remedy}"
                raise LineError(0, message)
            write(self.output[: output - output_start])
        return cursor - get_buffer_pointer(data) if cursor < stop else -1
